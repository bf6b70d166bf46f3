"""Recognises a monthly panel, whose outcomes are still to be built from each account's months."""

from collections.abc import Iterator, Sequence

from validator.config.spelling import label_key
from validator.sources.cells import dates
from validator.sources.proposal.columns import ColumnPreview, has_word
from validator.sources.proposal.quoting import yaml_text
from validator.sources.proposal.target import NOT_THE_OUTCOME, ProposedTarget

STATE_NAME = "(in|is) default|default status|dpd 90|90 ?dpd|npl|npe|non performing"
DEFAULT_NAME = "default(ed)?"  # as likely a ready-made outcome, unless closures are flagged beside it
CLOSED_NAME = "closed|closure"
LOOKS_AHEAD = r"\d+ ?(m|y|mo|months?)|next|within|ever|fwd|forward|target|outcome|y"
LEAST_MONTHS = 3  # of the commonest account


def propose_panel(columns: Sequence[ColumnPreview], identifier: ColumnPreview | None) -> ProposedTarget | None:
    """None unless it plainly is one. A file that is sorted by month may repeat no account in its first rows."""
    flags = [column for column in columns if _is_flag(column) and not has_word(column.name, NOT_THE_OUTCOME)]
    if not (identifier and any(map(_names_months, columns))) or any(has_word(c.name, LOOKS_AHEAD) for c in flags):
        return None
    closed = next((column for column in flags if has_word(column.name, CLOSED_NAME)), None)
    repeats = max(identifier.values.values()) >= LEAST_MONTHS
    names = [STATE_NAME, DEFAULT_NAME] if closed and repeats else [STATE_NAME] if closed or repeats else []
    state = next((column for name in names for column in flags if has_word(column.name, name)), None)
    if state is None:
        return None
    settings = [f"in_default: {yaml_text(state.name)}"]
    if event := next((value for value in state.values if label_key(value) in ("yes", "y")), None):
        settings.append(f"event: {yaml_text(event)}")
    if closed:
        settings.append(f"closed: {yaml_text(closed.name)}")
    lines = [
        "# This looks like a monthly panel. Each December's performing accounts are followed for the window.",
        f"target: {{{', '.join(settings)}, window: 12, snapshots: year}}"
        "  # CONFIRM: the flag is that month's state, and not what came later",
    ]
    return ProposedTarget(lines, [state, closed] if closed else [state])


def panel_hint(target: ProposedTarget) -> Iterator[str]:
    """For an outcome that is named like a state, in what is not plainly a panel."""
    for column in target.columns:
        if has_word(column.name, STATE_NAME):
            yield "# If each row is an account's month, and that flag its state in the month, write instead:"
            yield f"# target: {{in_default: {yaml_text(column.name)}, window: 12, snapshots: year}}"


def _is_flag(column: ColumnPreview) -> bool:
    return {label_key(value) for value in column.values} <= {"0", "1", "yes", "no", "y", "n"}


def _names_months(column: ColumnPreview) -> bool:
    return column.is_date and all("month" in reading for reading in dates.readings(next(iter(column.values))).values())
