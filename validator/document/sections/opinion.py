"""The validator's opinion, as the cover, the summary and the sign-off state it."""

from validator.document.compose import paragraph, strong
from validator.document.manuscript import day
from validator.document.nodes import Block, ItemList, ListItem
from validator.results import Opinion, Results
from validator.text import listing, sentence


def validity(opinion: Opinion, today: str) -> str:
    if not opinion.valid_until:
        return ""
    return f"{'Expired on' if opinion.expired(today) else 'Valid until'} {day(opinion.valid_until)}"


def numbered_conditions(conditions: list[str], small: bool = False) -> ItemList:
    return ItemList(tuple(ListItem((sentence(condition),)) for condition in conditions), start=1, small=small)


def opinion_in_full(results: Results) -> list[Block]:
    """With its scale and every condition, for those who sign."""
    opinion = results.opinion
    if opinion is None:
        return []
    further = [validity(opinion, results.run.created)]
    if opinion.scale:
        further.append(f"The scale, from the best, is {listing((f'“{step}”' for step in opinion.scale), 20)}")
    if opinion.conditions:
        further.append("It rests on these conditions" if len(opinion.conditions) > 1 else "It rests on one condition")
    rest = "".join(f" {sentence(text)}" for text in further if text)
    opening = paragraph("The validator’s opinion: ", strong(sentence(opinion.rating)), rest)
    return [opening, numbered_conditions(opinion.conditions)] if opinion.conditions else [opening]
