"""How often each feature has no value."""

from collections.abc import Mapping, Sequence

from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import limit_rule
from validator.checks.statuses import worst
from validator.checks.tables import Listing, column, table
from validator.results import Figure, Status, Subject
from validator.summaries.evidence import SampleSummaries
from validator.summaries.population.inputs import missing_shares
from validator.text import listing, named, percent, plural

RULE = limit_rule("each feature's missing share {}", {"below": 0.25}, "%")


@check(
    "missing_values",
    "Missing values",
    area="inputs",
    order=2,
    needs=["features"],
    outcomes=NO_OUTCOME,
    summaries=[missing_shares],
    method="""The share of all observations, with an outcome or without, in which each feature is blank or holds a mark
    for a missing number.""",
    rule=RULE,
)
def missing_values(case: Case) -> Result:
    rule = case.limits["pass"]
    shares = _missing_shares(case.sample)
    often_missing = [name for name, share in shares.items() if share not in rule]
    largest = max(shares.values())
    statuses = RULE.statuses(case, value=list(shares.values()))
    return Result(
        worst(statuses),
        _summary(shares, often_missing),
        brief=f"values are often missing in {listing(_with_shares(often_missing, shares), 2)}" if often_missing else "",
        figure=Figure(label="Largest missing share", value=largest, style="percent", threshold=f"{rule:%}"),
        values={"largest": largest},
        tables=[_table(case, shares, statuses)],
        concerns=[_concern(often_missing)],
    )


def _missing_shares(sample: SampleSummaries) -> dict[str, float]:
    """By feature, largest first."""
    shares = sample[missing_shares]
    return {name: shares[name] for name in sorted(shares, key=lambda name: -shares[name])}


def _with_shares(names: Sequence[str], shares: Mapping[str, float]) -> list[str]:
    return [f"{named(name)} ({percent(shares[name])})" for name in names]


def _summary(shares: Mapping[str, float], often_missing: Sequence[str]) -> str:
    features = plural(len(shares), "feature")
    incomplete = [name for name, share in shares.items() if share]
    if not incomplete:
        return f"None of {features} has a missing value."
    most = listing(_with_shares(often_missing or incomplete[:1], shares))
    return f"Values are missing in {len(incomplete)} of {features}, most often in {most}."


def _table(case: Case, shares: Mapping[str, float], statuses: Sequence[Status]) -> Listing:
    reference = case.evidence.reference
    reference_shares = _missing_shares(reference)
    reference_title = "" if reference is case.sample else f"Missing in {named(reference.name)}"
    incomplete = sum(1 for share in shares.values() if share)
    return table(
        "features",
        "Missing values, most first",
        column("feature", "Feature", map(named, shares)),
        column("reference_missing", reference_title, [reference_shares[name] for name in shares], "percent"),
        column("missing", f"Missing in {named(case.sample.name)}", shares.values(), "percent"),
        column("status", "", statuses),
        most_rows=min(10, incomplete) if incomplete > 1 else 0,
    )


def _concern(often_missing: Sequence[str]) -> Concern:
    return Concern(
        Cause.MISSING,
        "Some inputs are often missing",
        "Find why the values are missing, and confirm that the model treats them as designed.",
        minor=True,
        subjects=[Subject(kind="feature", name=name) for name in often_missing],
    )
