"""The score against its challengers, on the rows that all have scored."""

from dataclasses import dataclass

import numpy as np

from validator.checks.base import EVERY_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import ADJUSTED_P, Measure, Rule, broken, inconclusive, passes, warns, worst
from validator.checks.shared.ranking import roc, roc_chart
from validator.checks.tables import Listing, column, series, table
from validator.model_types import ModelType
from validator.results import Axis, Cell, Chart, Figure, Status, Subject
from validator.stats.basics import Floats
from validator.stats.discrimination import Auc, PairedTest, level_with_best, paired_tests
from validator.summaries.challengers import ModelComparison, model_comparison
from validator.text import (
    Style,
    capital,
    count,
    decimal,
    interval,
    listing,
    named,
    number,
    or_not_significant,
    p_is,
    sentence,
    unmarked,
    with_article,
)

DRAWN_CHALLENGERS = 3
MARGIN = 0.01
RULE = Rule(
    [
        warns(Measure("gain", "a challenger's {ranking} gain {}").at_least(MARGIN), ADJUSTED_P.under("alpha")),
        passes(Measure("limit", "the gain's 95% upper bound {}").under(0.025)),
        inconclusive(),
    ],
    thresholds={"alpha": 0.05},
)
REVIEWED = 0  # the position of the model under review


@dataclass(frozen=True)
class RankedModels:
    """A model is known by its position in each list."""

    terms: ModelType
    names: list[str]
    aucs: list[Auc]
    briers: Floats
    tests: dict[int, PairedTest]  # for each challenger

    @property
    def ranking(self) -> list[int]:
        """The highest AUC first."""
        return sorted(range(len(self.names)), key=lambda model: -self.aucs[model].value)

    @property
    def challengers(self) -> list[int]:
        """The highest AUC first."""
        return [model for model in self.ranking if model != REVIEWED]


@check(
    "challenger",
    "Challenger models",
    area="challenger",
    needs=["challenger"],
    outcomes=EVERY_OUTCOME,
    summaries=[model_comparison],
    method="""The models are compared on the observations that all of them score: on {ranking} by {paired_test}
    (two-sided), and on {error} by its paired difference. With several challengers, p-values are Holm-adjusted. The
    upper bound of a gain is one-sided. A model is significantly the best only if it beats every other.""",
    rule=RULE,
)
def challenger(case: Case) -> Result:
    comparison = case.sample[model_comparison]
    assert comparison is not None
    models = _ranked_models(case, comparison)
    strongest = models.challengers[0]
    best = models.names[models.ranking[0]]
    level = level_with_best(models.ranking, comparison.auc.difference, case.limits["alpha"])
    statuses = [_status(case, test) for test in models.tests.values()]
    better = [models.names[model] for model, status in zip(models.tests, statuses, strict=True) if broken(status)]
    subjects = [Subject(kind="challenger", name=unmarked(name)) for name in better]
    verdict = _who_ranks_best(models, level)
    first, second = (models.aucs[model].value for model in models.ranking[:2])
    title = f"A challenger discriminates better: {listing(better, 2)}"
    action = "Consider replacing the model, taking stability, explainability and the cost of change into account."
    return Result(
        worst(statuses),
        f"{sentence(verdict)} {_against(models, strongest)}",
        brief=f"{verdict} ({models.terms.ranking} {first:.3f} against {second:.3f})",
        figure=Figure(
            label=f"{capital(models.terms.ranking)} difference from the best challenger",
            value=models.tests[strongest].auc.value,
            threshold=or_not_significant(f"above −{MARGIN}"),
        ),
        values={**_values(models, strongest), "best": best, "best_is_better": not level},
        notes=_reversed_notes(models),
        tables=[_table(models, statuses)],
        charts=[*_roc_charts(case, models), _auc_chart(models)],
        concerns=[Concern(Cause.CHALLENGER, title, action, subjects=subjects)],
    )


def _ranked_models(case: Case, comparison: ModelComparison) -> RankedModels:
    return RankedModels(
        terms=case.type,
        names=[named(scale.score.column or "the model") for scale in comparison.scales],
        aucs=[auc.inflated(case.sample.effects.auc) for auc in comparison.aucs],
        briers=comparison.brier.values,
        tests=paired_tests(len(comparison.scales), comparison.auc.difference, comparison.brier.difference),
    )


def _status(case: Case, test: PairedTest) -> Status:
    gain = -test.auc.value
    return RULE.status(case, gain=gain, p=test.adjusted_p, limit=gain + test.auc.one_sided_margin)


def _who_ranks_best(models: RankedModels, level: list[int]) -> str:
    """`level` are the models that the best is not significantly above."""

    def called(model: int) -> str:
        if model == REVIEWED:
            return "the model under review"
        return f"the challenger “{models.names[model]}”"

    best, second = models.ranking[:2]
    if level:
        return f"{called(best)} does not discriminate significantly better than {listing(map(called, level), 3)}"
    others = called(second) if len(models.tests) == 1 else "every other model"
    return f"{called(best)} discriminates significantly better than {others}"


def _against(models: RankedModels, rival: int) -> str:
    test = models.tests[rival]
    own = models.aucs[REVIEWED]
    low, high = test.auc.interval
    text = (
        f"On {count(own.n)} observations, the {models.terms.ranking} is {own.value:.3f} for the model under review "
        f"and {models.aucs[rival].value:.3f} for {models.names[rival]}. "
        f"The challenger's gain is {decimal(-test.auc.value)}{interval(-high, -low)}, {p_is(test.adjusted_p)}."
    )
    if test.has_brier:
        scores = f"{number(models.briers[REVIEWED])} and {number(models.briers[rival])}"
        text += f" The {models.terms.error}s are {scores}, {p_is(test.brier_p)}."
    return text


def _values(models: RankedModels, rival: int) -> dict[str, Cell]:
    test = models.tests[rival]
    low, high = test.auc.interval
    return {
        "auc": models.aucs[REVIEWED].value,
        "challenger": models.names[rival],
        "challenger_auc": models.aucs[rival].value,
        "difference": test.auc.value,
        "low": low,
        "high": high,
        "z": test.auc.z,
        "p_value": test.auc.p_value,
        "brier_difference": test.brier.value,
        "brier_p": test.brier_p,
        "observations": models.aucs[REVIEWED].n,
    }


def _reversed_notes(models: RankedModels) -> list[str]:
    return [
        f"The challenger {models.names[model]} has {with_article(models.terms.ranking)} under 0.5: "
        "its direction may be reversed."
        for model in models.tests
        if models.aucs[model].value < 0.5
    ]


def _table(models: RankedModels, statuses: list[Status]) -> Listing:
    tests = models.tests.values()
    ranking, error = models.terms.ranking, models.terms.short_error
    error_style: Style = "decimal4" if models.terms.style == "percent" else "number"

    def of_errors(title: str) -> str:
        return title if any(test.has_brier for test in tests) else ""

    return table(
        "models",
        f"Models ranked by {ranking}",
        column("rank", "Rank", np.argsort(models.ranking) + 1),
        column("model", "Model", models.names),
        column("role", "Role", ["under review"] + ["challenger"] * len(tests)),
        column("auc", capital(ranking), [area.value for area in models.aucs], "decimal3"),
        column("difference", f"{capital(ranking)} gain", [None, *(-test.auc.value for test in tests)], "decimal3"),
        column("z", "", [None, *(test.auc.z for test in tests)]),
        column("p_value", "Adjusted p", [None, *(test.adjusted_p for test in tests)], "p"),
        column("brier", of_errors(error), models.briers, error_style),
        column(
            "brier_difference", of_errors(f"{error} gain"), [None, *(test.brier.value for test in tests)], error_style
        ),
        column("brier_p", of_errors("p"), [None, *(test.brier_p for test in tests)], "p"),
        column("challenger", "", [None, *models.names[1:]]),
        column("status", "", [None, *statuses]),
        order=models.ranking,
        note="A gain is the challenger's advantage over the model under review.",
    )


def _roc_charts(case: Case, models: RankedModels) -> list[Chart]:
    comparison = case.sample[model_comparison]
    if not (comparison and comparison.curves):
        return []
    drawn = [REVIEWED, *models.challengers[:DRAWN_CHALLENGERS]]
    curves = [roc(comparison.curves[model], comparison.cuts[model], models.names[model]) for model in drawn]
    return [roc_chart(case, name="challenger_roc", title="ROC curves of the models", curves=curves)]


def _auc_chart(models: RankedModels) -> Chart:
    aucs = [models.aucs[model] for model in models.ranking]
    low, high = zip(*(area.interval for area in aucs), strict=True)
    return Chart(
        name="challenger_auc",
        title=f"{capital(models.terms.ranking)} of each model, with 95% intervals",
        x=Axis(label=""),
        y=Axis(label=capital(models.terms.ranking)),
        categories=[models.names[model] for model in models.ranking],
        series=[series(range(len(aucs)), [area.value for area in aucs], low, high, kind="points")],
        horizontal=True,
        note="Significance comes from the paired test, not from the overlap of these intervals.",
    )
