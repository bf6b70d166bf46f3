"""Turns `Results` into the plain data that the report's templates are given."""

from validator.render import history, tables
from validator.render.sections import Numbering, by_check, outcome, section
from validator.render.style import legible
from validator.render.summary import summary
from validator.render.templating import Block
from validator.render.traces import sample_looks
from validator.results import CheckResult, Column, Results
from validator.text import capital

APPENDICES = {"checks": "Every check", "methods": "Methods", "reproducibility": "Reproducibility"}

_latest: list[tuple[Results, Block]] = []  # the HTML and the PDF of one run share their charts


def document(results: Results) -> Block:
    for known, data in _latest:
        if known is results:
            return data
    data = _document(results)
    _latest[:] = [(results, data)]
    return data


def _document(results: Results) -> Block:
    accent = legible(results.branding.colour)
    looks = sample_looks(results.samples, accent)
    number = Numbering()
    titles = {
        "summary": "Summary",
        "findings": "Findings",
        **({"changes": "Changes since the last review"} if results.changes else {}),
        "scope": "Scope and limitations",
        **{f"area-{area.id}": area.title for area in results.areas},
        "sign-off": "Sign-off",
    }
    contents = {anchor: (str(index), title) for index, (anchor, title) in enumerate(titles.items(), 1)}
    contents |= {anchor: (letter, title) for letter, (anchor, title) in zip("ABC", APPENDICES.items(), strict=True)}
    ruled = {method.id for method in results.methods if method.rule}
    return {
        "results": results.model_dump(exclude={"checks": {"__all__": {"charts", "layouts"}}}),
        "accent": accent,
        "contents": contents,
        "summary": summary(results),
        "trends": history.trends(results.changes, accent, number) if results.changes else None,
        "samples": number("Table", _samples(results)),
        "sections": [section(area, results, looks, number) for area in results.areas],
        "checks": [
            {
                "title": group[0].title,
                "rule": _rule(group) or ("See appendix B" if check in ruled else "–"),
                "results": [outcome(one) for one in group],
            }
            for check, group in by_check(results.checks).items()
        ],
    }


def _rule(group: list[CheckResult]) -> str:
    return "; ".join(
        dict.fromkeys(check.figure.threshold for check in group if check.figure and check.figure.threshold)
    )


def _samples(results: Results) -> Block:
    columns = [
        Column(key="name", title="Sample", style="text"),
        Column(key="role", title="Role", style="text"),
        *[Column(key="period", title="Period", style="text")] * any(sample.period for sample in results.samples),
        Column(key="rows_read", title="Rows read", style="count"),
        Column(key="rows_used", title="Rows used", style="count"),
        Column(key="observations", title="Observations", style="count"),
        Column(key="events", title=capital(results.config.get("words", {}).get("events", "events")), style="count"),
    ]
    return tables.table("Samples", columns, [sample.model_dump() for sample in results.samples])
