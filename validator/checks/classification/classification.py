"""The confusion matrix at each cut-off, the cut-offs that would do best, and the fall in what alerts catch."""

import math
from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import worst
from validator.checks.shared.ranking import fall_rule, fall_threshold
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Figure, Guide
from validator.stats.basics import Floats, holm
from validator.stats.classification import Confusion, capture_falls, cheapest_cutoff
from validator.summaries.cuts import given_cutoffs, risk_of, score_cuts
from validator.summaries.evidence import SampleSummaries
from validator.summaries.exposure.amounts import event_values
from validator.summaries.scores import score_tally
from validator.text import capital, change, count, interval, number, p_is, percent, sentence

RATES = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
}
KS_PEAK = "KS peak"
MOVED = " A cut-off is moved slightly where confidentiality requires it."
CHOSEN_HERE = "A cut-off chosen on this sample looks better here than it will on new data."
CAPTURE_RULE = fall_rule(reads=["cutoffs"])


@dataclass(frozen=True)
class BestCutoff:
    label: str
    risk: float  # not finite where it is best to flag nobody
    values: dict[str, float]
    sentence: str


@check(
    "classification",
    "Classification at cut-offs",
    area="classification",
    summaries=[score_tally, score_cuts, event_values],
    method="""An observation is a predicted {event} if its score is at the cut-off or riskier. Without a declared
    cut-off, a probability of 0.5 and the KS peak are shown. The odds ratio is (TP × TN) ÷ (FP × FN) and the risk ratio
    is sensitivity ÷ (1 − specificity), each with a Wald interval on the log scale. Youden's index is sensitivity +
    specificity − 1. Accuracy has no verdict, as predicting no {events} scores well when they are rare. With exposures,
    the value caught is the flagged share of the exposure of all {events}.""",
)
def classification(case: Case) -> Result:
    origins = _origins(case)
    risks = np.array(list(origins))
    cutoffs = case.sample.tally.scale.turn(risks)
    confusion = _confusion(case.sample, risks)
    quoted = _quoted(list(origins.values()), confusion)
    rates = {name: values[quoted] for name, values in confusion.rates().items()}
    at_cutoff = f"at a cut-off of {number(cutoffs[quoted])}"
    if origins[risks[quoted]] == KS_PEAK:
        at_cutoff += " (the KS peak)"
    sensitivity = percent(rates["sensitivity"])
    specificity = percent(rates["specificity"])
    events = f"{count(confusion.tp[quoted])} of {case.events(case.sample.events)}"
    false_alarms = f"{count(confusion.fp[quoted])} {case.words.non_events}"
    summary = (
        f"{capital(at_cutoff)}, {events} are flagged (sensitivity {sensitivity}) "
        f"along with {false_alarms} (specificity {specificity}); "
        f"{percent(rates['accuracy'])} of observations are classified correctly."
    )
    detected = _value_detected(case.sample, risks)
    if _is_a_decision(case):
        summary += _alerts_sentence(case, confusion.false_per_event[quoted], detected[quoted])
    best = _best_cutoffs(case)
    return Result(
        "info",
        summary + _ratios_sentence(confusion, quoted),
        brief=f"{at_cutoff}, sensitivity is {sensitivity} and specificity {specificity}",
        figure=Figure(label="Accuracy", value=rates["accuracy"], style="percent"),
        values={name: value for cutoff in best for name, value in cutoff.values.items()},
        notes=[" ".join([*(cutoff.sentence for cutoff in best), CHOSEN_HERE])],
        tables=[
            _confusion_table(case, cutoffs, confusion),
            _rates_table(case, cutoffs, list(origins.values()), confusion, detected),
            _ratios_table(cutoffs, confusion),
        ],
        charts=[_chart(case.sample, best).model_copy(update={"appendix": not _is_a_decision(case)})],
        appendix=not (_is_a_classifier(case) and confusion.tp[quoted] + confusion.fp[quoted] > 0),
    )


def _origins(case: Case) -> dict[float, str]:
    """Each cut-off as a risk, with where it comes from. One that would tell a few rows apart is moved."""
    sample = case.sample
    origins = {}
    risks = given_cutoffs(case.config, sample.tally.scale, sample.tally.pooled)
    names = [cutoff if isinstance(cutoff, str) else "given" for cutoff in case.config.cutoffs] or ["even odds"]
    for risk, name in zip(risks, names, strict=False):
        if sample.cuts.allows(risk):
            origins[risk] = name
        else:
            given = name if name.startswith("top") else number(sample.tally.scale.turn(risk))
            origins.setdefault(sample.cuts.moved(risk), f"moved from {given}")
    peak = sample.published_peak.score
    if not case.config.cutoffs and not math.isnan(peak):
        origins[peak] = KS_PEAK
    if not origins:
        raise Undefined("no cut-off is given, and the KS curve has no peak to take one from")
    return origins


def _confusion(sample: SampleSummaries, risks: Floats) -> Confusion:
    tp, fp = sample.tally.beyond(risks)
    fn = sample.tally.events.total - tp
    tn = sample.tally.others.total - fp
    event_weight, other_weight = (weight.item() * sample.effects.auc for weight in sample.whole.class_weights())
    return Confusion(tp, fp, fn, tn, event_weight, other_weight)


def _value_detected(sample: SampleSummaries, risks: Floats) -> Floats:
    values = sample[event_values]
    return np.full(len(risks), np.nan) if values is None else values.shares_beyond(risks)


def _alerts_sentence(case: Case, false_per_event: float, value_detected: float) -> str:
    if math.isnan(false_per_event):
        return ""
    value = f", and those caught hold {percent(value_detected)} of the {case.words.events}' value"
    return (
        f" There are {false_per_event:,.1f} false alerts for each {case.words.event} caught"
        f"{'' if math.isnan(value_detected) else value}."
    )


def _is_a_decision(case: Case) -> bool:
    return bool(case.config.cutoffs or case.config.costs)


def _is_a_classifier(case: Case) -> bool:
    """Grades or a table of counts mark a rating system, which takes no decision at a cut-off unless it gives one."""
    return _is_a_decision(case) or not (case.config.grade or _is_of_counts(case))


def _is_of_counts(case: Case) -> bool:
    return bool(case.config.target and case.config.target.events)


def _quoted(origins: list[str], confusion: Confusion) -> int:
    """Which cut-off the sentences quote: the first that flags somebody or, with none given, the KS peak."""
    if KS_PEAK in origins:
        return origins.index(KS_PEAK)
    return int(np.argmax(confusion.tp + confusion.fp > 0))


def _ratios_sentence(confusion: Confusion, quoted: int) -> str:
    ratios = {name: values[quoted] for name, values in confusion.ratios().items()}
    if not ratios["odds_ratio"] > 0:
        return ""
    limits = interval(ratios["odds_ratio_low"], ratios["odds_ratio_high"], 2)
    return f" The odds ratio is {ratios['odds_ratio']:,.2f}{limits} and the risk ratio {ratios['risk_ratio']:,.2f}."


def _best_cutoffs(case: Case) -> list[BestCutoff]:
    best = [_youden(case.sample)]
    costs = case.config.costs
    if costs:
        best.append(_least_cost(case, costs.false_negative, costs.false_positive))
    return best


def _youden(sample: SampleSummaries) -> BestCutoff:
    """Youden's index is the KS gap, as a share."""
    peak = sample.published_peak
    index = peak.value / 100
    cutoff = sample.tally.scale.turn(peak.score)
    if index:
        sentence = f"Youden's index is greatest, at {index:.3f}, at a cut-off of {number(cutoff)}."
    else:
        sentence = "Youden's index is positive at no cut-off."
    return BestCutoff("Youden", peak.score, {"youden_cutoff": cutoff, "youden_index": index}, sentence)


def _least_cost(case: Case, miss: float, false_alarm: float) -> BestCutoff:
    sample = case.sample
    risk = cheapest_cutoff(sample.published_runs, miss, false_alarm)
    cutoff = sample.tally.scale.turn(risk)
    confusion = _confusion(sample, np.array([risk]))
    cost = (confusion.fn * miss + confusion.fp * false_alarm).item() / sample.n
    where = f"at a cut-off of {number(cutoff)}" if confusion.tp.item() else "when nobody is flagged"
    sentence = (
        f"If a missed {case.words.event} costs {number(miss)} and a false alarm {number(false_alarm)}, the cost "
        f"is lowest {where}: {number(cost)} per observation."
    )
    return BestCutoff("Least cost", risk, {"cost_cutoff": cutoff, "cost_per_observation": cost}, sentence)


def _interleaved(first: Floats, second: Floats) -> Floats:
    """For a table with two rows to each cut-off."""
    return np.stack([first, second], axis=1).ravel()


def _confusion_table(case: Case, cutoffs: Floats, confusion: Confusion) -> Listing:
    words = case.words
    flagged = _interleaved(confusion.tp, confusion.fp)
    cleared = _interleaved(confusion.fn, confusion.tn)
    return table(
        "confusion",
        "Confusion matrix at each cut-off",
        column("cutoff", "Cut-off", np.repeat(cutoffs, 2), "number"),
        column("actual", "Actual", [capital(words.event), capital(words.non_event)] * len(cutoffs)),
        column("predicted_event", f"Predicted {words.event}", flagged, "count"),
        column("predicted_cell", " ", ["TP", "FP"] * len(cutoffs)),
        column("predicted_non_event", f"Predicted {words.non_event}", cleared, "count"),
        column("other_cell", " ", ["FN", "TN"] * len(cutoffs)),
        column("total", "Total", flagged + cleared, "count"),
        most_rows=0 if _is_of_counts(case) and not _is_a_decision(case) else 25,
    )


def _rates_table(case: Case, cutoffs: Floats, origins: list[str], confusion: Confusion, detected: Floats) -> Listing:
    note = "Sensitivity is also called recall."
    if any(origin.startswith("moved") for origin in origins):
        note += MOVED
    if case.config.exposure and np.isnan(detected).any():
        note += f" The value caught is suppressed where it rests on a few {case.words.events}. {SHOWN_WITHOUT_PRIVACY}"
    false_alerts = f"False alerts per {case.words.event}" if _is_a_decision(case) else ""
    return table(
        "cutoffs",
        "Rates at each cut-off",
        column("cutoff", "Cut-off", cutoffs, "number"),
        column("origin", "Origin", origins),
        column("tp", "", confusion.tp),
        column("fp", "", confusion.fp),
        column("tn", "", confusion.tn),
        column("fn", "", confusion.fn),
        *(column(name, RATES[name], values, "percent") for name, values in confusion.rates().items()),
        column("false_per_event", false_alerts, confusion.false_per_event, "decimal1"),
        column("value_detected", "Value caught" if case.config.exposure else "", detected, "percent"),
        *(column(name, "", values) for name, values in confusion.ratios().items()),
        note=note,
    )


def _ratios_table(cutoffs: Floats, confusion: Confusion) -> Listing:
    ratios = confusion.ratios()

    def of_both(prefix: str = "", suffix: str = "") -> Floats:
        return _interleaved(ratios[f"{prefix}odds_ratio{suffix}"], ratios[f"{prefix}risk_ratio{suffix}"])

    return table(
        "ratios",
        "Odds ratio and risk ratio, with 95% intervals",
        column("cutoff", "Cut-off", np.repeat(cutoffs, 2), "number"),
        column("measure", "Measure", ["Odds ratio", "Risk ratio"] * len(cutoffs)),
        column("value", "Value", of_both(), "decimal2"),
        column("low", "Lower", of_both(suffix="_low"), "decimal2"),
        column("high", "Upper", of_both(suffix="_high"), "decimal2"),
        column("log", "Log", of_both("log_"), "decimal3"),
        column("log_low", "Log lower", of_both("log_", "_low"), "decimal3"),
        column("log_high", "Log upper", of_both("log_", "_high"), "decimal3"),
        note=("The risk ratio is sensitivity ÷ the false-positive rate. A dash means undefined, as a cell is empty."),
        appendix=True,
    )


def _chart(sample: SampleSummaries, best: list[BestCutoff]) -> Chart:
    tally = sample.tally
    marked = [cutoff for cutoff in best if math.isfinite(cutoff.risk)]
    risks = sample.cuts.risks
    if len(risks) > 60:
        percentile_99 = tally.pooled.quantiles(100)[99]  # beyond it, next to nobody is flagged
        last_drawn = max([percentile_99, *(cutoff.risk for cutoff in marked)])
        risks = risks[risks <= last_drawn]
    rates = _confusion(sample, risks).rates()
    return Chart(
        name="cutoffs",
        title="Rates across all cut-offs",
        x=Axis(label="Cut-off"),
        y=Axis(label="Rate", percent=True, low=0, high=1),
        series=[series(tally.scale.turn(risks), rates[name], label=label) for name, label in RATES.items()],
        guides=[Guide(axis="x", value=tally.scale.turn(cutoff.risk), label=cutoff.label) for cutoff in marked],
        wide=True,
    )


@check(
    "capture_change",
    "Change in the alerts' capture rate",
    area="classification",
    order=105,
    needs=["alerts", "cutoffs", "development"],
    summaries=[score_tally, score_cuts, event_values],
    scope="deciding",
    method="""At each cut-off, the share of {events} flagged is compared with that in development (one-sided test of two
    proportions, Holm-adjusted). The fall is relative to development, and its upper bound is one-sided. A cut-off given
    as a share flags that share of each sample. For a probability only those cut-offs are tested, as a fixed one rightly
    flags fewer in a safer population.""",
    rule=CAPTURE_RULE,
)
def capture_change(case: Case) -> Result:
    case.in_development(SampleSummaries.need_both_classes)
    case.sample.need_both_classes()
    cutoffs = [one for one in dict.fromkeys(case.config.cutoffs) if case.config.only_ranks or isinstance(one, str)]
    samples = case.development, case.sample
    exact = [np.array([risk_of(one, own.tally.scale, own.tally.pooled) for one in cutoffs]) for own in samples]
    shown = [np.array(list(map(own.cuts.moved, risks))) for own, risks in zip(samples, exact, strict=True)]

    # The real cut-offs are judged, and those that may be published are shown.
    before, now = map(_confusion, samples, exact)
    if not before.tp.any():
        raise Undefined("no cut-off flags a {event} in development")
    falls, limits, p_values = capture_falls(before, now)
    statuses = CAPTURE_RULE.statuses(case, fall=falls, p=holm(p_values), limit=limits, events=now.effective_events)
    statuses = [status if caught else "not_assessed" for status, caught in zip(statuses, before.tp, strict=True)]
    status = worst(one for one in statuses if one != "not_assessed")
    row = max((row for row, one in enumerate(statuses) if one == status), key=lambda row: falls[row])

    before, now = map(_confusion, samples, shown)
    falls, _, p_values = capture_falls(before, now)
    caught_before, caught = (confusion.rates()["sensitivity"] for confusion in (before, now))
    value_before, value = map(_value_detected, samples, shown)
    names = [cutoff if isinstance(cutoff, str) else number(cutoff) for cutoff in cutoffs]
    brief = (
        f"alerts {'on the' if isinstance(cutoffs[row], str) else 'at'} {names[row]} catch {percent(caught[row])} of "
        f"{case.words.events}, against {percent(caught_before[row])} in development ({change(-falls[row])})"
    )
    summary = f"{sentence(brief)} The one-sided test for a fall gives {p_is(holm(p_values)[row])}."
    if np.isfinite(value[row] + value_before[row]):
        summary += f" By value they catch {percent(value[row])}, against {percent(value_before[row])}."
    if status == "inconclusive":
        summary += f" The data cannot rule out a fall of {case.limits['fail_fall']:.0%}."
    changes = table(
        "cutoffs",
        f"{capital(case.words.events)} caught at each cut-off, against development",
        column("cutoff", "Cut-off", names),
        column("initial_sensitivity", "Caught in development", caught_before, "percent"),
        column("sensitivity", "Caught now", caught, "percent"),
        column("change", "Change", -falls, "change"),
        column(
            "initial_value_detected", "Value in development" if case.config.exposure else "", value_before, "percent"
        ),
        column("value_detected", "Value now" if case.config.exposure else "", value, "percent"),
        column("p_value", "Adjusted p", holm(p_values), "p"),
        column("status", "Status", statuses, "status"),
        note="" if np.array_equal(exact, shown) else MOVED.strip(),
    )
    threshold = fall_threshold(case)
    title = f"The alerts catch fewer of the {case.words.events}"
    action = f"Find what the missed {case.words.events} have in common. Refit the model, and review the cut-off now."
    return Result(
        status,
        summary,
        brief=brief,
        figure=Figure(label="Relative change in capture rate", value=-falls[row], style="change", threshold=threshold),
        values={"cutoff": names[row], "change": -falls[row]},
        tables=[changes],
        concerns=[Concern(Cause.CAPTURE, title, action)],
    )
