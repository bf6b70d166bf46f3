"""The validator's opinion, as the cover, the summary and the sign-off state it."""

from collections.abc import Sequence

from validator.document.compose import paragraph, strong
from validator.document.fonts import Fonts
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
    return [title, ItemList(tuple(ListItem((condition,)) for condition in conditions), start=1)]


def opinion_box(opinion: Opinion, results: Results, fonts: Fonts, room: float) -> Paragraph:
    """Three lines of `room` ems, of which the last is always the computed verdict."""
    label = " · ".join(filter(None, ["Validator’s opinion", validity(opinion, results.run.created)]))
    verdict: list[Inline] = ["Computed verdict: ", StatusMark(results.computed_verdict)]
    if results.verdict != results.computed_verdict:
        verdict += [" After overrides: ", StatusMark(results.verdict)]
    else:
        verdict.append(" " + fonts.regular.shorten(results.outcome, 36))
    rating = fonts.bold.shorten(opinion.rating, room)
    small = TextSpan("small", (label,)), TextSpan("small", tuple(verdict))
    return paragraph(small[0], LineBreak(), rating, LineBreak(), small[1], style="verdict")


def main_conditions(opinion: Opinion, fonts: Fonts, room: float, lines: int) -> list[str]:
    """As many as fit in so many lines of `room` ems. The sign-off has them all, in full."""
    shown = opinion.conditions if len(opinion.conditions) <= lines else opinion.conditions[: lines - 1]
    more = len(opinion.conditions) - len(shown)
    if sum(fonts.regular.lines(sentence(text), room) for text in opinion.conditions) <= lines:
        return list(map(sentence, shown))
    cut = [fonts.regular.shorten(sentence(text), room, lines // len(opinion.conditions) or 1) for text in shown]
    return [*cut, f"And {more} more, in the full report’s sign-off."] if more else cut


def opinion_in_full(results: Results) -> list[Block]:
    """With its scale and every condition, for those who sign."""
    opinion = results.opinion
    if opinion is None:
        return []
    further = [validity(opinion, results.run.created)]
    if opinion.scale:
        further.append(f"The scale, from the best, is {listing((f'“{step}”' for step in opinion.scale), 20)}")
    rest = "".join(f" {sentence(text)}" for text in further if text)
    opening = paragraph("The validator’s opinion: ", strong(sentence(opinion.rating)), rest)
    return [opening, *condition_list(list(map(sentence, opinion.conditions)))]
