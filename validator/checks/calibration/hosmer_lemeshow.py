import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.shared.level import against_expected, need_probability, probability_axis
from validator.checks.tables import column, series, table
from validator.errors import Undefined
from validator.results import Chart, Figure
from validator.stats.bands import Bands
from validator.stats.basics import chi2_above
from validator.stats.goodness import hosmer_lemeshow_terms, merge_sparse, tolerance_p
from validator.summaries.evidence import SampleSummaries
from validator.summaries.scores import score_tally
from validator.text import capital, count, decimal, p_is, plural

GROUPS = 10


def _groups(sample: SampleSummaries) -> Bands:
    cuts = np.unique(sample.tally.pooled.quantiles(GROUPS))
    groups = sample.bands(cuts[1:-1])
    return groups if len(groups) > 2 else sample.bands(cuts)  # the lowest score keeps a group of its own


def _concern(case: Case, groups: Bands, spent: int) -> Concern:
    def slight(bands: Bands) -> bool:
        return tolerance_p(bands, case.limits_of("calibration_level")["tolerance"], spent) >= case.limits["fail_alpha"]

    follows, bands = LEVELS if slight(groups.levelled()) else (), f"{case.words.probability} bands"
    if slight(groups):
        action = "The miss is small or uncertain. Recalibrate if the next review finds it in the same bands."
        return Concern(
            Cause.FIT, f"There are signs of miscalibration across {bands}", action, follows=follows, minor=True
        )
    action = "Recalibrate band by band, or revisit the model's form."
    return Concern(Cause.FIT, f"The model is miscalibrated across {bands}", action, follows=follows)


@check(
    "hosmer_lemeshow",
    "Hosmer-Lemeshow test",
    area="calibration",
    order=2,
    summaries=[score_tally],
    method="""Observations are grouped at the deciles of the {probability} (type 7 quantiles, right-closed, repeated
    cuts merged, ties kept together). The statistic sums (O − E)² ÷ (E × (1 − E ÷ N)) over the groups. It has two
    degrees of freedom fewer than there are groups on the rows that the model was built on, and as many as groups
    elsewhere. As any small miss is significant in a large sample, a tolerance test decides between warn and fail:
    sparse groups are merged until each expects five {events}, and the statistic is referred to the non-central
    chi-square that a uniform relative error of the tolerance would give.""",
    rule="""Pass: p {pass}. Fail: the miss is also larger than a {tolerance:.0%} error would cause, with p under
    {fail_alpha:g}. Otherwise it warns.""",
    thresholds={"pass": {"above": 0.05}, "tolerance": 0.25, "fail_alpha": 0.01},
)
def hosmer_lemeshow(case: Case) -> Result:
    need_probability(case)
    sample, limits, w = case.sample, case.limits, case.words
    groups, spent = _groups(sample), 2 * sample.development
    terms, df = hosmer_lemeshow_terms(groups), len(groups) - spent
    if df < 1:
        raise Undefined(f"ties leave {plural(len(groups), 'group')}, and a development sample needs three")
    statistic = float(terms.sum())
    p_external = chi2_above(statistic, len(groups))
    p_fitted = chi2_above(statistic, len(groups) - 2) if len(groups) > 2 else np.nan
    p = p_fitted if spent else p_external
    beyond = tolerance_p(groups, limits["tolerance"], spent)
    status = case.judge(p in limits["pass"], beyond < limits["fail_alpha"])
    if status != "pass" and case.config.conservative:
        merged = merge_sparse(groups)
        understated = merged[np.flatnonzero(merged.gap > 0)]
        if not len(understated) or tolerance_p(understated, limits["tolerance"]) >= limits["fail_alpha"]:
            status = "warn"  # the miss is on the cautious side, as intended
    summary = (
        f"The Hosmer-Lemeshow statistic is {decimal(statistic, 2)} on {plural(df, 'degree')} of freedom, {p_is(p)}"
    )
    if status == "pass":
        summary += ": the test finds no evidence of miscalibration."
    else:
        k, tolerance = int(terms.argmax()), f"a uniform error of {limits['tolerance']:.0%}"
        summary += (
            f". The largest miss is in group {k + 1} of {len(groups)}, with {against_expected(case, groups[[k]])}. "
        )
        summary += (
            f"The misses {'exceed' if beyond < limits['fail_alpha'] else 'are not shown to exceed'} what {tolerance} "
            "would cause."
        )
    finding = (
        "no miscalibration is found by band" if status == "pass" else f"the {w.probability} appears off in some bands"
    )
    if status == "fail" and beyond < limits["fail_alpha"]:
        finding = f"the {w.probability} is badly calibrated"
    other = p_external if spent else p_fitted
    rows = "the rows that the model was built on" if spent else "rows that the model was not built on"
    low, high = groups.rate_interval()
    mean = groups.mean_probability
    sparse = int((np.minimum(groups.expected, groups.n - groups.expected) < 5).sum())
    ends = [mean.min(), mean.max()]
    return Result(
        status,
        summary,
        brief=f"{finding} (Hosmer-Lemeshow {p_is(p)})",
        figure=Figure(label="Hosmer-Lemeshow p", value=p, style="p", threshold=str(limits["pass"]), headline=True),
        values={
            "statistic": statistic,
            "groups": len(groups),
            "df": df,
            "p_value": p,
            "p_value_fitted": p_fitted,
            "p_value_external": p_external,
            "tolerance_p": beyond,
        },
        notes=[
            f"These are {rows}, so {df} degrees of freedom decide; on {len(groups) + spent - 2}, {p_is(other)}."
            if other >= 0
            else "",
            f"There are {len(groups)} groups, not {GROUPS}: equal scores stay together, and the {count(sample.n)} "
            f"observations have {plural(sample.tally.pooled.distinct(), 'distinct score')}."
            if len(groups) < GROUPS
            else "",
            f"In {plural(sparse, 'group')} fewer than five of a class are expected, so p is approximate."
            if sparse
            else "",
        ],
        tables=[
            table(
                "groups",
                "Hosmer-Lemeshow groups, safest first",
                column("group", "Group", range(1, len(groups) + 1)),
                column("n", "Count", groups.n, "count"),
                column("mean_pd", f"Mean {w.probability}", mean, "percent"),
                column("rate", "Rate", groups.rate, "percent"),
                column("observed", capital(w.events), groups.events, "count"),
                column("expected", "Expected", groups.expected, "decimal1"),
                column("observed_non_events", capital(w.non_events), groups.others, "count"),
                column("expected_non_events", "Expected", groups.n - groups.expected, "decimal1"),
                column("chi2", "Chi-square", terms, "decimal2"),
            )
        ],
        charts=[
            Chart(
                name="calibration",
                title="Calibration by group, with 95% intervals",
                x=probability_axis(f"Mean {w.probability}", mean),
                y=probability_axis(f"Observed {w.event} rate", mean),
                series=[
                    series(mean, groups.rate, low, high, kind="points"),
                    series(ends, ends, label="Perfect", kind="reference"),
                ],
            )
        ],
        concerns=[_concern(case, groups, spent)],
    )
