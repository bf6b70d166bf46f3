"""The summary page. Lists and texts are cut, a step at a time, until their estimated height fits one page."""

from typing import NamedTuple

from validator.render import fit
from validator.render.sections import by_check, outcome
from validator.render.templating import Block
from validator.results import Results

# Measures of the page in points, as report.css and print.css set it.
HEIGHTS = {"A4": 714, "Letter": 664}
WIDTH = 482
HEADING, LINE, ROW = 28, 11.5, 3
TEXT, SMALL = 9.5, 8.5
SHARES = [(0, 0), (0.34, 0.4), (0.27, 0.29), (0.23, 0.23), (0.19, 0.19)]  # of measure and threshold, by samples shown


class Limits(NamedTuple):
    findings: int
    explained: int  # findings that come with their evidence
    evidence: int  # lines of each
    limitations: int
    limitation: int  # lines of each
    figures: int
    brief: int  # lines of each area's brief, each finding's title and each threshold
    conclusion: int  # lines
    comment: int  # lines; a longer comment opens the findings instead


STEPS = [
    Limits(6, 6, 4, 5, 4, 12, 2, 9, 8),
    Limits(5, 5, 3, 4, 3, 12, 2, 8, 5),
    Limits(5, 3, 3, 3, 3, 12, 2, 8, 4),
    Limits(5, 2, 2, 3, 2, 12, 2, 7, 3),
    Limits(4, 2, 2, 2, 2, 12, 2, 7, 3),
    Limits(4, 1, 2, 2, 2, 10, 2, 7, 3),
    Limits(4, 0, 0, 2, 2, 10, 2, 7, 3),
    Limits(3, 0, 0, 2, 2, 10, 1, 6, 1),
    Limits(3, 0, 0, 1, 2, 10, 1, 6, 0),
    Limits(3, 0, 0, 1, 2, 7, 1, 6, 0),
    Limits(3, 0, 0, 1, 2, 5, 1, 5, 0),
    Limits(2, 0, 0, 1, 1, 3, 1, 4, 0),
]


def summary(results: Results) -> Block:
    def fits(limits: Limits) -> bool:
        return _page(results, limits)[1] <= HEIGHTS[results.branding.page_size]

    limits = next(filter(fits, STEPS), STEPS[-1])
    # A step may free more room than was needed. It goes to further findings.
    while limits.findings < len(results.findings) and fits(more := limits._replace(findings=limits.findings + 1)):
        limits = more
    return _page(results, limits)[0]


def _page(results: Results, limits: Limits) -> tuple[Block, float]:
    height = 66.0  # the title and the verdict

    def cut(text: str, share: float, lines: int, size: float = SMALL, after: float = 0) -> str:
        """Shortens a text to its share of the page's width, and counts its height."""
        nonlocal height
        room = share * WIDTH / size - 1
        text = fit.shorten(text, room, lines) if lines else ""
        height += (fit.lines(text, room) * LINE * size / SMALL + after) if text else 0
        return text

    comment = results.narrative.comments.get("summary", "").strip()
    comment_lines = sum(fit.lines(line, WIDTH / TEXT - 2) for line in comment.splitlines())
    comment_fits = comment_lines <= limits.comment
    height += bool(comment) * (26 + 16 * comment_lines if comment_fits else 18)

    overrides = sum(check.override is not None for check in results.checks)
    height += 18 * bool(overrides)

    headline = [
        {check.sample: check for check in group}
        for group in by_check(results.checks).values()
        if any(check.figure and check.figure.headline for check in group)
    ]
    having = [sample for sample in results.samples if any(sample.name in group for group in headline)]
    kept = sorted(having, key=lambda sample: sample.role == "development")[: len(SHARES) - 1]
    samples = [sample.name for sample in having if sample in kept]
    shares = SHARES[len(samples)]
    figures: list[Block] = []
    for group in headline[: limits.figures]:
        figure = [check.figure for check in group.values() if check.figure][-1]
        before = height
        label = cut(figure.label, shares[0], 2, after=ROW)
        beside, height = height, before
        threshold = cut(figure.threshold, shares[1], limits.brief, after=ROW)
        overridden = any(check.override for check in group.values())
        height = max(height, beside, before + (3 * LINE + ROW) * overridden)
        cells = [outcome(group[name]) if name in group else None for name in samples]
        figures.append({"label": label, "threshold": threshold, "results": cells})
    height += bool(figures) * (HEADING + 2 * (LINE + ROW))

    page = {
        "outcome": fit.shorten(results.outcome, 34),
        "conclusion": cut(results.conclusion, 1, limits.conclusion, TEXT, 6),
        "comment": comment if comment_fits else "",
        "long_comment": "" if comment_fits else comment,
        "overrides": overrides,
        "changes": cut(results.changes.summary, 0.78, limits.brief + 1, TEXT, 6) if results.changes else "",
        "areas": [
            {**area.model_dump(), "brief": cut(area.brief or " ", 0.66, limits.brief, after=ROW)}
            for area in results.areas
        ],
        "samples": samples,
        "shares": [round(100 * share) for share in shares],
        "figures": figures,
        "compared": any(not cell["decides"] for row in figures for cell in row["results"] if cell),
        "more_figures": len(figures) < len(headline) or len(samples) < len(having),
        "findings": [
            {
                **finding.model_dump(),
                "title": cut(finding.title, 0.66, limits.brief, after=ROW),
                "evidence": cut(finding.evidence, 0.66, limits.evidence * (rank < limits.explained)),
            }
            for rank, finding in enumerate(results.findings[: limits.findings])
        ],
        "limitations": [
            cut(text, 0.97, limits.limitation, after=2) for text in results.limitations[: limits.limitations]
        ],
    }
    own = bool(results.narrative.limitations)
    height += 2 * HEADING + LINE * (not results.findings)
    return page, height + HEADING * bool(results.limitations or own) + (LINE + 2) * own
