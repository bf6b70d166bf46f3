from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.rating import grades_of
from validator.checks.tables import series
from validator.results import Axis, Chart, Figure
from validator.stats.grades import concentration
from validator.summaries.breakdowns import grade_groups
from validator.text import capital, p_is, percent


@check(
    "grade_concentration",
    "Concentration in grades",
    area="grades",
    order=3,
    needs=["grade"],
    summaries=[grade_groups],
    method="""With K grades, empty ones included, and H the sum of their squared shares by count, the index is 1 + ln
    H ÷ ln K: 0 for even shares and 1 for a single grade. The ECB's test for a rise since development is given for
    reference only, as it can hardly reject and ignores the sample's size.""",
    rule="Pass: the index is {pass}. Never fails.",
    thresholds={"pass": {"at_most": 0.3}},
)
def grade_concentration(case: Case) -> Result:
    grades, limits = grades_of(case), case.limits
    found, shares = concentration(grades.bands.n), grades.bands.n / grades.bands.n.sum()
    largest = f"the largest grade, {grades.levels[shares.argmax()]}, holds {percent(shares.max())} of observations"
    summary = f"The concentration index is {found.index:.3f}; the rule asks for {limits['pass']}. {capital(largest)}."
    values = {"index": found.index, "herfindahl": found.herfindahl, "cv": found.cv, "largest_share": shares.max()}
    if case.evidence.development and not case.sample.development:
        initial = concentration(grades_of(case, case.development).bands.n)
        values |= {"development_index": initial.index, "p_value": found.rise_p(initial)}
        summary += f" In development the index was {initial.index:.3f}" + (
            f" ({p_is(values['p_value'])} for a rise)." if found.cv else "."
        )
    action = "Split the crowded grades, so that the scale tells their risks apart."
    return Result(
        case.judge(found.index in limits["pass"]),
        summary,
        brief=largest,
        figure=Figure(label="Concentration index", value=found.index, threshold=str(limits["pass"])),
        values=values,
        charts=[
            Chart(
                name="concentration",
                title="Share of observations by grade",
                x=Axis(label="Grade, safest first"),
                y=Axis(label="Share", percent=True, low=0),
                categories=list(grades.levels),
                series=[series(range(len(shares)), shares, kind="bars")],
                overlay=True,
            )
        ],
        concerns=[Concern(Cause.CONCENTRATION, "Observations crowd into few grades", action, minor=True)],
    )
