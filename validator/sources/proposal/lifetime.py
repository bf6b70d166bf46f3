"""Recognises a lifetime PD: a probability at each of several horizons, and a time beside the outcome."""

import re
from collections.abc import Sequence

from validator.config.spelling import label_key
from validator.sources.proposal.columns import ColumnPreview, has_word, words_of
from validator.sources.proposal.quoting import yaml_list, yaml_text
from validator.sources.proposal.target import EVENT_NAME, MOST_STATES, ProposedTarget, is_event, is_usual
from validator.text import listing

PD_NAME = "c?pd|cum|cumulative|lifetime|prob|probability|pred|predicted"
TIME_NAME = "time|duration|tte|mob|followed|follow up|days|months|quarters|years"
NOT_THE_TIME = "term|tenor|maturity|employed|employment|address|past due|arrears|since|history"
IN_YEARS = r"\d+ ?(y|yrs?|years?)|(y|yr|year) \d+"
PER_YEAR = {"days?": 365, "months?|mob": 12, "quarters?": 4}
EXIT_NAME = f"{EVENT_NAME}|status|exit|target"
PREPAID = "(pre|re)?paid|prepay(ment)?|matured|settled|redeemed|closed"


def propose_lifetime(columns: Sequence[ColumnPreview]) -> ProposedTarget | None:
    """The target and the score. None unless the file plainly holds one."""
    horizons = _horizons(columns)
    others = [column for column in columns if column not in horizons.values()]
    time = next(filter(_is_time, others), None)
    exits = [column for column in others if has_word(column.name, EXIT_NAME) and 2 <= len(column.values) <= MOST_STATES]
    outcome = next((column for column in exits if column is not time), None)
    if len(horizons) < 2 or time is None or outcome is None:
        return None
    horizons = _in_unit_of(time, horizons)
    settings = [f"column: {yaml_text(outcome.name)}", *_meanings(outcome), f"time: {yaml_text(time.name)}"]
    by_horizon = ", ".join(f"{horizon}: {yaml_text(column.name)}" for horizon, column in horizons.items())
    values = listing(map(yaml_text, _shown(outcome)), MOST_STATES)
    lines = [
        "# This looks like a lifetime PD. A non-event is censored at its time, which is in the horizons' unit.",
        "# Unless the time's name says that unit, add it to the target, as in `unit: months`.",
        f"target: {{{', '.join(settings)}}}  # CONFIRM what each value means. They are {values}",
        f"score: {{horizons: {{{by_horizon}}}, prepayment: allowed_for}}"
        "  # CONFIRM: cumulative PDs. Write `ignored` if they take no loan to be repaid early",
    ]
    return ProposedTarget(lines, [outcome, time, *horizons.values()])


def _horizons(columns: Sequence[ColumnPreview]) -> dict[int, ColumnPreview]:
    """The probabilities whose names differ only in a number, and rise with it, as pd_12 and pd_24 do."""
    families: dict[str, dict[int, ColumnPreview]] = {}
    for column in columns:
        name = words_of(column.name)
        numbers = re.findall(r"\d+", name)
        if column.is_probability and has_word(name, PD_NAME) and len(numbers) == 1 and int(numbers[0]):
            families.setdefault(name.replace(numbers[0], ""), {})[int(numbers[0])] = column
    horizons = dict(sorted(max(families.values(), key=len, default={}).items()))
    highest = [max(column.numbers) for column in horizons.values() if column.numbers is not None]
    return horizons if highest == sorted(highest) else {}


def _in_unit_of(time: ColumnPreview, horizons: dict[int, ColumnPreview]) -> dict[int, ColumnPreview]:
    """Beside a time in months, pd_3y is at 36."""
    in_years = all(has_word(column.name, IN_YEARS) for column in horizons.values())
    per_year = next((count for unit, count in PER_YEAR.items() if has_word(time.name, unit)), 1) if in_years else 1
    return {horizon * per_year: column for horizon, column in horizons.items()}


def _is_time(column: ColumnPreview) -> bool:
    is_named = has_word(column.name, TIME_NAME) and not has_word(column.name, NOT_THE_TIME)
    return is_named and column.within(0, float("inf")) and not column.is_date


def _shown(column: ColumnPreview) -> list[str]:
    return sorted(value for value in column.values if column.is_common(value) or is_usual(value))


def _meanings(column: ColumnPreview) -> list[str]:
    """Among numbers, 1 is the event and 2 is repayment."""
    values = _shown(column)
    events = [value for value in values if is_event(value) or label_key(value) in ("1", "yes", "y")]
    prepaid = [value for value in values if value not in events and (has_word(value, PREPAID) or value == "2")]
    others = [value for value in values if value not in events + prepaid]
    meanings = {"event": events or ["VALUE"], "non_event": others, "prepaid": prepaid}
    return [f"{key}: {yaml_list(held) if held[1:] else yaml_text(held[0])}" for key, held in meanings.items() if held]
