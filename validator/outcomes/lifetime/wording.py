"""How the report says that a lifetime outcome was read, and how it names a horizon."""

from collections.abc import Iterator, Sequence

from validator.config.model import Config
from validator.outcomes.binary.wording import events_in_words, values_in_words
from validator.text import listing, named, plural


def horizons_in_words(config: Config, horizons: Sequence[int]) -> str:
    """'12 and 24 months', or 'horizons 12 and 24' where the unit is not known."""
    assert config.target is not None
    unit = config.target.time_unit
    if unit is None:
        return f"{'horizon' if len(horizons) == 1 else 'horizons'} {listing(horizons)}"
    return plural(horizons[0], unit[:-1]) if len(horizons) == 1 else f"{listing(horizons)} {unit}"


def describe_lifetime(config: Config) -> Iterator[str]:
    target, score, words = config.target, config.score, config.words
    assert target is not None and score is not None
    events = events_in_words(target)
    prepaid = values_in_words(target.prepaid)
    meanings = f"{events} for {words.events}" + (f" and {prepaid} for repayment" if prepaid else "")
    horizons = list(score.horizons)
    yield (
        f"The outcome is the column {named(str(target.column))}, with {meanings}, at the time in the column "
        f"{named(str(target.time))}. Other rows are censored then, and all are at "
        f"{horizons_in_words(config, horizons[-1:])}."
    )
    if target.indeterminate:
        treatment = "excluded" if target.indeterminate_as == "excluded" else "censored"
        yield f"Indeterminate outcomes ({listing(target.indeterminate)}) are {treatment}."
    if prepaid and score.prepayment == "allowed_for":
        yield f"The {words.probability} allows for prepayment, so a repaid row stays among the {words.non_events}."
    elif prepaid:
        yield f"The {words.probability} ignores prepayment, so a repaid row is censored."
    yield (
        f"The cumulative {words.probability} at {horizons_in_words(config, horizons)} is read from "
        f"{listing(map(named, score.horizons.values()))}. A check that names no horizon uses the shortest."
    )
