"""How the report says that a binary outcome was read."""

import calendar
from collections.abc import Iterable, Iterator

from validator.config.target import Target, Words
from validator.text import listing, named, with_article


def values_in_words(values: Iterable[str]) -> str:
    return listing(f"“{value}”" for value in values)


def events_in_words(target: Target) -> str:
    return values_in_words(target.event) or "1 or true"


def describe_outcome(target: Target, words: Words) -> Iterator[str]:
    if target.in_default:
        yield from _describe_panel(target, words)
    elif target.column is None:
        events, trials = named(str(target.events)), named(str(target.trials))
        yield f"Each line counts {words.events} in the column {events} out of those in {trials}."
    else:
        others = values_in_words(target.non_event) or ("the one other value" if target.event else "0 or false")
        meanings = f"{events_in_words(target)} for {words.events} and {others} for {words.non_events}"
        yield f"The outcome is the column {named(target.column)}, with {meanings}."
    if target.indeterminate:
        treatment = f"counted as {words.non_events}"
        if target.indeterminate_as == "excluded":
            treatment = "excluded, except from the checks of stability"
        yield f"Indeterminate outcomes ({listing(target.indeterminate)}) are {treatment}."


def _describe_panel(target: Target, words: Words) -> Iterator[str]:
    months = listing(calendar.month_name[month] for month in target.snapshot_months)
    yield (
        f"The data is a panel, with a snapshot every {'month' if target.snapshots == 'month' else months}. "
        f"An account that performs then is {with_article(words.event)} if the column "
        f"{named(str(target.in_default))} is {events_in_words(target)} in any of the next {target.window} months."
    )
    if target.closed:
        yield f"Closures are read from the column {named(target.closed)}."
