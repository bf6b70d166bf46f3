from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import RANKING, Cause
from validator.checks.shared.ranking import FEW_EVENTS, FEW_RULE, curve, graded, leading, places, share_axis
from validator.checks.tables import series
from validator.results import Chart, Guide
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, number, percent


@check(
    "ks",
    "Kolmogorov-Smirnov separation",
    area="discrimination",
    order=3,
    summaries=[score_tally],
    method="""The largest lead, in points from 0 to 100, of the cumulative share of {events} over that of
    {non_events}, going from the riskiest score down and stopping only between distinct scores. The lead keeps its
    sign, so a reversed score gives about 0. The peak's decile is the tenth of the observations in which it first
    occurs.""",
    rule="Pass: KS {pass}, with its peak in the riskiest {top_deciles:g} deciles. Warn: {warn}. Otherwise it fails."
    + FEW_RULE,
    thresholds={"pass": {"at_least": 40, "at_most": 70}, "warn": {"at_least": 20}, "top_deciles": 3, **FEW_EVENTS},
    scale=(0, 100),
)
def ks(case: Case) -> Result:
    ks, tally, limits, w = case.sample.ks, case.sample.tally, case.limits, case.words
    late = ks.decile is None or ks.decile > limits["top_deciles"]
    status = graded(case, ks.value, ks.value + ks.margin)
    status = case.judge(not late) if status == "pass" else status
    cutoff = tally.scale.turn(ks.score)
    rule = f"{limits['pass']}, in deciles 1 to {limits['top_deciles']:g}"
    peak = f"{w.events} lead at no score"
    if ks.decile:
        peak = (
            f"it peaks in decile {ks.decile}, "
            f"at a score of {number(cutoff)} with {percent(ks.depth)} of observations flagged"
        )
    shown = decimal(ks.value, places(case, ks.value, 1))
    brief = f"KS is {shown}" + (f" in decile {ks.decile}" if ks.decile else "")
    too_high = ks.value > (limits["pass"].high or 100)
    if too_high:
        title = "KS is above its band"
        action = "Rule out over-fitting and inputs that leak the outcome."
    elif ks.value in limits["pass"]:
        title = "The KS peak lies too deep in the sample"
        action = "Check that the score separates well at the cut-offs in use."
    else:
        title = "KS is below its band"
        action = "Check separation at the cut-offs in use, and whether stronger inputs are to be had."
    events, others, everyone = curve(tally, ks.score)
    return Result(
        status,
        f"KS is {shown}; {peak}. The rule asks for {rule}.",
        brief=brief + ("" if status == "pass" else f", against a rule of {rule}"),
        figure=leading(case, "KS", ks.value, 1, rule),
        values={"ks": ks.value, "decile": ks.decile, "depth": ks.depth, "score": cutoff},
        charts=[
            Chart(
                name="ks",
                title="Cumulative shares and the KS peak",
                x=share_axis("Observations, riskiest first"),
                y=share_axis("Cumulative share"),
                series=[
                    series(everyone, events, label=capital(w.events)),
                    series(everyone, others, label=capital(w.non_events)),
                ],
                guides=[Guide(axis="x", value=ks.depth, label=f"KS {ks.value:.1f}")] if ks.decile else [],
            )
        ],
        concerns=[Concern(Cause.KS, title, action, follows=(Cause.LEAKAGE,) if too_high else RANKING, minor=True)],
    )
