"""What the summary page holds. Lists and texts are cut, a step at a time, until their height fits one page."""

from dataclasses import dataclass
from typing import NamedTuple

from validator.document.fonts import Fonts, Typeface
from validator.document.sections.findings import CARRIED, as_plain_text, remarks
from validator.document.sections.opinion import main_conditions
from validator.document.sections.samples import book_rows, gravest_samples
from validator.document.selection import NO_PASS, headline_checks, headline_figure, is_background_area
from validator.document.style import PAGE_WIDTH
from validator.results import Area, CheckResult, Finding, Results
from validator.text import listing

# Measures of the page in points, as report.css and print.css set it.
HEIGHTS = {"A4": 714, "Letter": 664}
HEADING, LINE, ROW = 25, 11.5, 3
BOOK, CHART = 36, 134  # the table of the book's size, less its rows; the chart with its caption
TEXT, SMALL = 9.5, 8.5
MOST_CARRIED, CARRIED_TITLE = 3, 32  # earlier findings named, and the room for the title of each
MOST_SAMPLES = 2  # beside development
SHARES = [(0, 0), (0.34, 0.4), (0.27, 0.31), (0.22, 0.27)]  # of measure and threshold, by samples shown


class SummaryLimits(NamedTuple):
    findings: int
    explained: int  # findings that come with their evidence
    evidence: int  # lines of each
    limitations: int
    limitation: int  # lines of each
    figures: int
    brief: int  # lines of each area's brief, each finding's title and each threshold
    conclusion: int  # lines
    comment: int  # lines; a longer comment opens the findings instead
    chart: bool = True


STEPS = [
    SummaryLimits(6, 6, 4, 5, 4, 12, 2, 9, 8),
    SummaryLimits(5, 5, 3, 4, 3, 12, 2, 8, 5),
    SummaryLimits(5, 3, 3, 3, 3, 9, 2, 8, 4),
    SummaryLimits(5, 3, 2, 2, 2, 7, 2, 7, 3),
    SummaryLimits(4, 2, 2, 2, 2, 5, 2, 7, 3),
    SummaryLimits(4, 2, 2, 1, 2, 4, 2, 7, 3),
    SummaryLimits(4, 1, 2, 1, 2, 4, 2, 7, 3),
    SummaryLimits(4, 0, 0, 1, 2, 4, 2, 7, 3),
    SummaryLimits(3, 0, 0, 1, 2, 4, 2, 6, 1),
    SummaryLimits(3, 0, 0, 1, 1, 4, 2, 6, 0),
    SummaryLimits(3, 0, 0, 1, 1, 4, 1, 5, 0),
    SummaryLimits(2, 0, 0, 1, 1, 3, 1, 4, 0),
    SummaryLimits(3, 0, 0, 1, 1, 4, 1, 4, 0, chart=False),
    SummaryLimits(2, 0, 0, 1, 1, 2, 1, 3, 0, chart=False),
]


@dataclass(frozen=True)
class HeadlineRow:
    label: str
    threshold: str
    results: tuple[CheckResult | None, ...]  # one for each sample shown


@dataclass(frozen=True)
class SummaryExtract:
    """Templates get this as `summary`."""

    outcome: str
    conditions: tuple[str, ...]  # of the validator's opinion
    conclusion: str
    comment: str
    long_comment: str  # a comment that has no room here
    overrides: int
    changes: str
    areas: tuple[Area, ...]
    samples: tuple[str, ...]
    shares: tuple[int, int]  # percent of the page for the measure and the threshold
    figures: tuple[HeadlineRow, ...]
    compared: bool  # a development result is among the figures
    more_figures: bool
    findings: tuple[Finding, ...]
    carried: str  # names the findings of earlier reviews that are still open
    limitations: tuple[str, ...]
    chart: bool  # there is room for one


def summary_extract(results: Results, fonts: Fonts) -> SummaryExtract:
    def fits(limits: SummaryLimits) -> bool:
        return _TrialPage(results, fonts, limits).height <= HEIGHTS[results.branding.page_size]

    limits = next(filter(fits, STEPS), STEPS[-1])
    # A step may free more room than was needed. It goes to further findings, then to further figures.
    while limits.findings < len(results.findings) and fits(more := limits._replace(findings=limits.findings + 1)):
        limits = more
    while limits.figures < STEPS[0].figures and fits(more := limits._replace(figures=limits.figures + 1)):
        limits = more
    return _TrialPage(results, fonts, limits).extract


class _TrialPage:
    """The extract under one set of limits, and the height that it comes to."""

    def __init__(self, results: Results, fonts: Fonts, limits: SummaryLimits) -> None:
        self.results, self.fonts, self.limits = results, fonts, limits
        self.height = 66.0  # the title and the verdict
        self.height += BOOK + (LINE + ROW) * (len(book_rows(results)) - 1)
        self.height += CHART if limits.chart else 0

        overrides = sum(len(check.part_overrides) or check.override is not None for check in results.checks)
        if overrides:
            self.height += 18
        changes = results.changes.summary if results.changes else ""
        comment, long_comment = self._comment()

        headline = headline_checks(results)
        having = [sample for sample in results.samples if any(sample.name in group for group in headline)]
        kept = gravest_samples(results, MOST_SAMPLES)
        samples = tuple(sample.name for sample in having if sample.name in kept or sample.role == "development")
        figures = tuple(self._headline_row(group, samples) for group in _weightiest(headline, limits.figures))
        if figures:
            self.height += HEADING + 2 * (LINE + ROW)
        measure_share, threshold_share = SHARES[len(samples)]

        self.extract = SummaryExtract(
            outcome=fonts.bold.shorten(results.outcome, 36),
            conditions=self._conditions(),
            conclusion=self._cut(results.conclusion, 1, limits.conclusion, TEXT, after=6),
            comment=comment,
            long_comment=long_comment,
            overrides=overrides,
            changes=self._cut(changes, 0.78, limits.brief + 1, TEXT, after=6),
            areas=self._areas(),
            samples=samples,
            shares=(round(100 * measure_share), round(100 * threshold_share)),
            figures=figures,
            compared=any(not check.decides for row in figures for check in row.results if check),
            more_figures=len(figures) < len(headline) or len(samples) < len(having),
            findings=self._findings(),
            carried=self._carried(),
            limitations=self._limitations(),
            chart=limits.chart,
        )

    def _cut(
        self, text: str, share: float, lines: int, size: float = SMALL, after: float = 0, face: Typeface | None = None
    ) -> str:
        """Shortens a text to its share of the page's width, and counts its height."""
        face = face or self.fonts.regular
        room = share * PAGE_WIDTH / size - 1
        text = face.shorten(text, room, lines) if lines else ""
        if text:
            self.height += face.lines(text, room) * LINE * size / SMALL + after
        return text

    def _conditions(self) -> tuple[str, ...]:
        if self.results.opinion is None:
            return ()
        room = PAGE_WIDTH / TEXT - 3
        conditions = main_conditions(self.results.opinion, self.fonts, room, lines=max(self.limits.conclusion - 2, 3))
        self.height += 32  # the two further lines of its box
        self.height += 18 if conditions else 0  # their title
        self.height += sum(self.fonts.regular.lines(text, room) * LINE * TEXT / SMALL + 2 for text in conditions)
        return tuple(conditions)

    def _comment(self) -> tuple[str, str]:
        """The validator's comment: first if it fits the page, second if not."""
        comment = self.results.narrative.comments.get("summary", "").strip()
        lines = sum(self.fonts.regular.lines(line, PAGE_WIDTH / TEXT - 2) for line in comment.splitlines())
        if lines > self.limits.comment or "![" in comment or "[^" in comment:  # a picture or a footnote needs room
            self.height += 18
            return "", comment
        if comment:
            self.height += 26 + 16 * lines
        return comment, ""

    def _headline_row(self, group: dict[str, CheckResult], samples: tuple[str, ...]) -> HeadlineRow:
        figure = headline_figure(group)
        measure_share, threshold_share = SHARES[len(samples)]
        # The cells stand side by side, and the row is as high as the highest.
        top = self.height
        label = self._cut(figure.label, measure_share, 2, after=ROW)
        below_label, self.height = self.height, top
        threshold = self._cut(figure.threshold, threshold_share, self.limits.brief, after=ROW)
        self.height = max(self.height, below_label)
        if any(check.override for check in group.values()):
            self.height = max(self.height, top + 3 * LINE + ROW)
        return HeadlineRow(label, threshold, tuple(group.get(name) for name in samples))

    def _areas(self) -> tuple[Area, ...]:
        self.height += HEADING
        return tuple(
            area.model_copy(update={"brief": self._cut(area.brief, 0.66, self.limits.brief, after=ROW)})
            for area in self.results.areas
            if not is_background_area(area.id, self.results)
        )

    def _findings(self) -> tuple[Finding, ...]:
        self.height += HEADING if self.results.findings or self.results.carried_findings else HEADING + LINE
        shown = []
        for rank, finding in enumerate(self.results.findings[: self.limits.findings]):
            title = self._cut(finding.title, 0.66, self.limits.brief, after=ROW, face=self.fonts.bold)
            lines = self.limits.evidence if rank < self.limits.explained else 0
            evidence = self._cut(as_plain_text(finding).evidence, 0.66, lines)
            self.height += LINE if remarks(finding, self.results) else 0
            shown.append(finding.model_copy(update={"title": title, "evidence": evidence}))
        return tuple(shown)

    def _carried(self) -> str:
        names = [
            f"{finding.id} ({self.results.severity_name(finding.severity)}), "
            f"“{self.fonts.regular.shorten(finding.title, CARRIED_TITLE)}”"
            for finding in self.results.carried_findings
        ]
        text = f"{CARRIED}: {listing(names, MOST_CARRIED)}." if names else ""
        return self._cut(text, 1, MOST_CARRIED + 1, after=6)

    def _limitations(self) -> tuple[str, ...]:
        own = self.results.narrative.limitations
        if self.results.limitations or own:
            self.height += HEADING
        if own:
            self.height += LINE + 2
        shown = self.results.limitations[: self.limits.limitations]
        return tuple(self._cut(text, 0.97, self.limits.limitation, after=2) for text in shown)


def _weightiest(groups: list[dict[str, CheckResult]], most: int) -> list[dict[str, CheckResult]]:
    """In their own order: the figures that are no pass, then the first of each area, then the second, and so on."""
    areas = [next(iter(group.values())).area for group in groups]

    def rank(place: int) -> tuple[bool, int, int]:
        broken = any(check.decides and check.status in NO_PASS for check in groups[place].values())
        return not broken, areas[:place].count(areas[place]), -place

    return [groups[place] for place in sorted(sorted(range(len(groups)), key=rank)[:most])]
