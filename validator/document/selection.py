"""Which results the document tells in full, and which of them belong in its body."""

from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath

from validator.results import GRAVITY, CheckResult, Figure, InputRecord, Results, Status

MOST_TOLD = 2  # with more samples that decide, each check is told for its gravest alone
TROUBLE: tuple[Status, ...] = ("fail", "error", "warn")
NO_PASS: tuple[Status, ...] = (*TROUBLE, "inconclusive")


def by_check(checks: Sequence[CheckResult]) -> dict[str, list[CheckResult]]:
    """Each check's results, those that decide last."""
    grouped: dict[str, list[CheckResult]] = {check.id: [] for check in checks}
    for check in sorted(checks, key=lambda check: check.decides):
        grouped[check.id].append(check)
    return grouped


def leading_results(group: Sequence[CheckResult]) -> list[CheckResult]:
    """Those of a check's results that decide, or else all."""
    return [check for check in group if check.decides] or list(group)


def told_in_full(group: Sequence[CheckResult]) -> list[CheckResult]:
    """The results that get a sentence, charts and tables."""
    leading = leading_results(group)
    return leading if len(leading) <= MOST_TOLD else [gravest(leading)]


def gravest(checks: Sequence[CheckResult]) -> CheckResult:
    """Of equals the last, as samples tend to be listed from the oldest."""
    return max(reversed(checks), key=lambda check: GRAVITY[check.status])


def worst_status(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=GRAVITY.__getitem__, default="not_assessed")


def has_many_samples(results: Results) -> bool:
    return sum(sample.role != "development" for sample in results.samples) > MOST_TOLD


def headline_checks(results: Results) -> list[dict[str, CheckResult]]:
    """Each check that has a headline figure, by sample."""
    return [
        {check.sample: check for check in group}
        for group in by_check(results.checks).values()
        if any(check.figure and check.figure.headline for check in group)
    ]


def headline_figure(group: dict[str, CheckResult]) -> Figure:
    """The one that names and styles a check's headline figures."""
    return [check.figure for check in group.values() if check.figure][-1]


def is_troubled(group: Sequence[CheckResult]) -> bool:
    """Whether a check breaks its rule, crashed or was overridden. All of it then belongs in the body."""
    return any(check.status in TROUBLE or check.override for check in leading_results(group))


def is_background(group: Sequence[CheckResult]) -> bool:
    """Whether a check asks for an appendix, with nothing that bears on the verdict."""
    return any(check.appendix for check in leading_results(group)) and not is_troubled(group)


def is_background_area(area: str, results: Results) -> bool:
    """An area with nothing but background, and no word of the validator's, is an appendix."""
    groups = by_check([check for check in results.checks if check.area == area]).values()
    assessed = [group for group in groups if any(check.status != "not_assessed" for check in group)]
    return bool(assessed) and all(map(is_background, assessed)) and not results.narrative.comments.get(area)


def file_name(source: InputRecord, results: Results) -> str:
    """Without its folders, unless they tell it from another input or it is a pattern. The appendix has the path."""
    name = PureWindowsPath(source.name).name  # which reads both kinds of slash
    namesakes = {one.name for one in results.inputs if PureWindowsPath(one.name).name == name}
    return name if name and len(namesakes) == 1 and "*" not in name else source.name
