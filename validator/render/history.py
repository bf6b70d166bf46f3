"""The headline figures over all reviews, as a table and as small charts."""

from validator.render import charts, tables
from validator.render.sections import Numbering
from validator.render.templating import Block, day
from validator.render.traces import Look
from validator.results import Axis, Cell, Changes, Chart, Column, PastFigure, Series

MOST_CHARTS = 6


def trends(changes: Changes, accent: str, number: Numbering) -> Block:
    reviews = changes.reviews
    values = [{_key(past): past.figure.value for past in review.figures} for review in reviews]
    figures = {_key(past): past.figure for review in reversed(reviews) for past in review.figures}
    names = [review.period or review.created[:10] for review in reviews]

    columns = [
        Column(key="review date", title="Review", style="text"),
        *[Column(key="review period", title="Period", style="text")] * any(review.period for review in reviews),
        Column(key="review verdict", title="Verdict", style="status"),
        *(Column(key=key, title=figure.label, style=figure.style) for key, figure in figures.items()),
    ]
    rows: list[dict[str, Cell]] = [
        {"review date": day(r.created), "review period": r.period or None, "review verdict": r.verdict, **row}
        for r, row in zip(reviews, values, strict=True)
    ]
    drawn: list[Block] = []
    for key, figure in figures.items():
        line = [row.get(key) for row in values]
        known = [value for value in line if value is not None]
        if len(known) < 2 or len(drawn) == MOST_CHARTS:
            continue
        # Room around the values, so that a slight change does not fill the chart.
        margin = max(max(known) - min(known), 0.1 * max(map(abs, known))) / 2 or 0.1
        low = max(min(known) - margin, 0) if min(known) >= 0 else min(known) - margin
        chart = Chart(
            name=key,
            title=f"{figure.label} by review",
            x=Axis(label="Review"),
            y=Axis(
                label=figure.label, percent=figure.style in ("percent", "change"), low=low, high=max(known) + margin
            ),
            series=[Series(x=list(range(len(reviews))), y=line)],
            categories=[name.rpartition(" to ")[2] for name in names],
        )
        drawn.append(number("Figure", charts.figure({"all reviews": chart}, {"all reviews": Look(accent)}, "third")))
    return {"table": number("Table", tables.table("Headline figures at each review", columns, rows)), "figures": drawn}


def _key(past: PastFigure) -> str:
    """A figure whose label has changed is another measure, and starts a line of its own."""
    return f"{past.check}: {past.figure.label}"
