"""The validator's opinion, as the cover, the summary and the sign-off state it."""

from collections.abc import Sequence

from validator.document.compose import paragraph, strong
from validator.document.manuscript import day
from validator.document.nodes import Block, Inline, ItemList, LineBreak, ListItem, Paragraph, StatusMark, TextSpan
from validator.results import Opinion, Results
from validator.text import listing, sentence


def validity(opinion: Opinion, today: str) -> str:
    if not opinion.valid_until:
        return ""
    return f"{'Expired on' if opinion.expired(today) else 'Valid until'} {day(opinion.valid_until)}"


def condition_list(conditions: Sequence[str]) -> list[Block]:
    if not conditions:
        return []
    title = paragraph(strong("Conditions" if len(conditions) > 1 else "Condition"), style="introduction")
    return [title, ItemList(tuple(ListItem((sentence(condition),)) for condition in conditions), start=1)]


def opinion_box(opinion: Opinion, results: Results) -> Paragraph:
    """Its last line is always the computed verdict."""
    label = " · ".join(filter(None, ["Validator’s opinion", validity(opinion, results.run.created)]))
    verdict: list[Inline] = ["Computed verdict: ", StatusMark(results.computed_verdict)]
    if results.verdict != results.computed_verdict:
        verdict += [" After overrides: ", StatusMark(results.verdict)]
    else:
        verdict.append(f" {results.outcome}")
    small = TextSpan("small", (label,)), TextSpan("small", tuple(verdict))
    return paragraph(small[0], LineBreak(), opinion.rating, LineBreak(), small[1], style="verdict")


def earlier_opinion(results: Results) -> list[Block]:
    """The last that an earlier review gave. It stands until a review gives another."""
    for review in reversed(results.changes.reviews[:-1] if results.changes else []):
        if opinion := review.opinion:
            opening = f"The {'previous' if results.opinion else 'standing'} opinion, from the {review.name} review: "
            until = validity(opinion, results.run.created)
            told = paragraph(opening, strong(sentence(opinion.rating)), f" {until}." if until else "")
            return [told] if results.opinion else [told, *condition_list(opinion.conditions)]
    return []


def opinion_in_full(results: Results) -> list[Block]:
    """With its scale and every condition, for those who sign."""
    opinion = results.opinion
    if opinion is None:
        return []
    further = [validity(opinion, results.run.created)]
    if opinion.scale:
        further.append(
            f"The rating scale, from best to worst, is {listing((f'“{step}”' for step in opinion.scale), 20)}"
        )
    rest = "".join(f" {sentence(text)}" for text in further if text)
    opening = paragraph("The validator’s opinion: ", strong(sentence(opinion.rating)), rest)
    return [opening, *condition_list(opinion.conditions)]
