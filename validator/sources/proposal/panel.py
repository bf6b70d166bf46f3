"""Recognises a panel, whose outcomes are still to be built from each account's months, quarters or years."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import polars as pl

from validator.config.spelling import label_key
from validator.sources.cells import dates
from validator.sources.proposal.columns import ColumnPreview, has_word
from validator.sources.proposal.quoting import yaml_list, yaml_text
from validator.sources.proposal.target import MOST_STATES, NEGATIONS, NOT_THE_OUTCOME, ProposedTarget, is_usual

ACCOUNT_NAME = "account|acct|loan|contract|facility|obligor|borrower|customer|client|firm|company"
STATE_NAME = "(in|is) default|default status|dpd 90|90 ?dpd|npl|npe|non ?performing"
DEFAULT_NAME = "default(ed)?"  # as likely a ready-made outcome, unless closures are flagged beside it
CLOSED_NAME = "closed|closure"
LOOKS_AHEAD = r"\d+ ?(m|y|mo|months?)|next|within|ever|fwd|forward|target|outcome|bad|y"
IN_DEFAULT = "default(ed)?|npl|npe|non ?performing|charged? ?off|writ(e|ten) ?off"
CLOSED = "closed|(re|pre)?paid|matured|redeemed"


class PanelKeys(NamedTuple):
    account: str
    date: str


def possible_keys(columns: Sequence[ColumnPreview]) -> list[PanelKeys]:
    """The likeliest first."""
    accounts = [column.name for column in columns if column.named("id")]
    accounts += [column.name for column in columns if has_word(column.name, ACCOUNT_NAME)]
    pairs = product(accounts, [column.name for column in columns if column.is_date])
    return [PanelKeys(account, date) for account, date in dict.fromkeys(pairs) if account != date]


def is_panel(keys: pl.DataFrame) -> bool:
    """Of two columns, account and date: whether most accounts have several dates, and hardly any has a date twice."""
    pairs = keys.unique()
    dates_of_account = pairs.to_series().unique_counts().to_numpy()
    return pairs.height > 0.99 * keys.height and bool((dates_of_account > 1).mean() > 0.5)


def propose_panel(columns: Sequence[ColumnPreview], date: ColumnPreview, target: ProposedTarget) -> ProposedTarget:
    """For rows that follow accounts through time. `target` takes them for rows with ready-made outcomes."""
    columns = [column for column in columns if not has_word(column.name, NOT_THE_OUTCOME)]
    flags = [column for column in columns if _is_flag(column)]
    if any(has_word(column.name, LOOKS_AHEAD) for column in [*flags, *target.columns]):
        return target
    closed = next((column for column in flags if has_word(column.name, CLOSED_NAME)), None)
    names = [STATE_NAME, DEFAULT_NAME] if closed else [STATE_NAME]
    states = [column for name in names for column in flags if has_word(column.name, name)]
    states += [column for column in columns if _is_status(column)]
    if not states:
        state = target.columns[0] if target.columns else None
        lines = [
            "# Accounts have several dates each. Cannot tell if the flag is the state at a date, or what came later.",
            "target: COLUMN  # CONFIRM: put one of these in this line's place",
            f"# For its state:\n# {_setting(state, closed, date)}",
            "# For what came later:",
            *(f"# {line.removeprefix('# ')}" for line in target.lines),
        ]
        return ProposedTarget(lines, target.columns)
    lines = [
        "# This looks like a panel. Once a year, the accounts that perform are followed for the window.",
        f"{_setting(states[0], closed, date)}  # CONFIRM: this is the state at that date, and not what came later",
    ]
    return ProposedTarget(lines, [states[0], closed] if closed else states[:1])


def panel_hint(target: ProposedTarget) -> Iterator[str]:
    """For an outcome that is named like a state, in what is not plainly a panel."""
    for column in target.columns:
        if has_word(column.name, STATE_NAME):
            yield "# If each row is an account's month, and that flag its state in the month, write instead:"
            yield f"# target: {{in_default: {yaml_text(column.name)}, window: 12, snapshots: year}}"


def _setting(state: ColumnPreview | None, closed: ColumnPreview | None, date: ColumnPreview) -> str:
    name = yaml_text(state.name) if state else "COLUMN"
    values = [value for value in state.values if state.is_common(value) or is_usual(value)] if state else []
    settings = [f"in_default: {name}"]
    if events := [value for value in values if _means_default(value) or label_key(value) in ("yes", "y")]:
        others = [value for value in values if value not in events]
        settings += [f"event: {yaml_list(events)}", f"non_event: {yaml_list(others)}"]
    if closed:
        settings.append(f"closed: {yaml_text(closed.name)}")
    elif closures := [value for value in values if has_word(value, CLOSED)]:
        settings += [f"closed: {name}", f"closed_when: {yaml_list(closures)}"]
    settings += ["window: 12", "snapshots: year"]
    if (year_end := max(map(_month_of_year, date.values))) < 12:
        settings.append(f"year_end: {year_end}")
    return f"target: {{{', '.join(settings)}}}"


def _is_flag(column: ColumnPreview) -> bool:
    return {label_key(value) for value in column.values} <= {"0", "1", "yes", "no", "y", "n"}


def _is_status(column: ColumnPreview) -> bool:
    is_named = has_word(column.name, "status|state") or column.named("grade")
    return is_named and 2 <= len(column.values) <= 2 * MOST_STATES and any(map(_means_default, column.values))


def _means_default(value: str) -> bool:
    return has_word(value, IN_DEFAULT) and not has_word(value, f"({NEGATIONS})( in)? {DEFAULT_NAME}")


def _month_of_year(text: str) -> int:
    """Years and quarters end in December. Where day and month could be swapped, the later counts."""
    return max(int(reading.get("month", "")[5:] or 12) for reading in dates.readings(text).values())
