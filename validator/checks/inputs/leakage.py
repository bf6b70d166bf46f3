import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.weight_of_evidence import evidence_of
from validator.checks.tables import column, table
from validator.errors import Undefined
from validator.results import Figure, Subject
from validator.stats.discrimination import Auc, Runs, auc
from validator.summaries.features import feature_bins


def _alone(case: Case, name: str) -> Auc:
    """The feature's AUC with its bins ranked by their weight of evidence in this sample."""
    order = np.argsort(-evidence_of(case.sample, name).log_ratio, kind="stable")
    bins = case.sample.features[name].outcomes[order]
    found = auc(Runs(np.arange(len(order), dtype=float), bins.events, bins.others, bins.events_sq, bins.others_sq))
    return found.inflated(case.sample.effects.auc)


@check(
    "leakage",
    "Likely leakage",
    area="inputs",
    order=4,
    needs=["features"],
    scope="deciding",
    summaries=[feature_bins],
    method="""An input known before the outcome seldom predicts it almost alone. Each feature's AUC is taken with its
    bins, the missing one included, ranked by {event} rate. Ranking on the same rows flatters a feature where {events}
    are few, so the lower end of its 95% interval is what is judged.""",
    rule="Pass: for every feature alone, the lower limit of the AUC is {pass}. Never fails.",
    thresholds={"pass": {"below": 0.88}, "least_events": 10},
)
def leakage(case: Case) -> Result:
    case.sample.need_both_classes()
    if min(case.sample.effective_classes) < case.limits["least_events"]:
        raise Undefined(f"with fewer than {case.limits['least_events']:g} of a class, noise looks like leakage")
    aucs = {name: _alone(case, name) for name in case.sample.features}
    lows = {name: np.fmin(one.interval[0], one.value) for name, one in aucs.items()}
    names = sorted(aucs, key=lambda name: -round(aucs[name].value, 12))
    suspects = [name for name in names if lows[name] not in case.limits["pass"]]
    top = (suspects or names)[0]
    action = "Confirm that it was recorded before the outcome window began. If not, rebuild the model without it."
    return Result(
        case.judge(not suspects),
        (
            f"The strongest single feature is {top}, "
            f"with an AUC of {aucs[top].value:.3f} alone (lower limit {lows[top]:.3f}): "
        )
        + ("so high that it may leak the outcome." if suspects else "no sign that it leaks the outcome."),
        brief=f"the input {top} may leak the outcome" if suspects else "",
        figure=Figure(
            label="Best lower limit of AUC alone", value=max(lows.values()), threshold=str(case.limits["pass"])
        ),
        values={"largest": aucs[top].value, "suspects": len(suspects)},
        tables=[
            table(
                "features",
                "AUC of each feature alone",
                column("feature", "Feature", names),
                column("auc", "AUC", [aucs[name].value for name in names], "decimal3"),
                column("auc_low", "Lower limit", [lows[name] for name in names], "decimal3"),
                most_rows=0,
            )
        ],
        concerns=[
            Concern(
                Cause.LEAKAGE,
                f"The input {name} may leak the outcome",
                action,
                name,
                f"Alone, {name} has an AUC of {aucs[name].value:.3f}.",
                subjects=[Subject(kind="feature", name=name)],
            )
            for name in suspects
        ],
    )
