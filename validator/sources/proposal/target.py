"""Proposes the outcome. A column is chosen only if its name or values mark it more clearly than any other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from validator.config.spelling import label_key
from validator.sources.proposal.columns import ColumnPreview, has_word, words_of
from validator.sources.proposal.quoting import yaml_list, yaml_text
from validator.text import listing

MOST_STATES = 12  # values of a column such as a loan's status
EVENTS = (
    "bad|default(s|ed|er)?|delinquen(t|cy)|dlq(in)?|dpd|npl|charged? ?off|writ(e|ten) ?off|bankrupt(cy)?|"
    "fraud(ulent)?|churn(ed)?|attrit(ed|ion)|exited"
)
NON_EVENTS = "good|paid|repaid|performing|existing"
NEGATIONS = "no|non|not|never"
# Names. A default in the past is one of a model's inputs, and a predicted one is its output.
OUTCOME_NAME = r"(.* )?target( .*)?|y|label|outcome|y true"
EVENT_NAME = f"{EVENTS}|outcome|label|event|response|purchased?|not fully paid|creditability|(loan|credit) status"
CLASS_NAME = "class|status|(credit )?risk"
NOT_THE_OUTCOME = "prev|previous|prior|past|hist|history|before|on file|pred|predicted|prediction"


class Sign(IntEnum):
    """How clearly a column is marked as the outcome."""

    NONE = 0
    WEAK = 1
    CLEAR = 2
    CERTAIN = 3


@dataclass(frozen=True)
class ProposedTarget:
    lines: list[str]
    columns: Sequence[ColumnPreview] = ()  # those that it uses


def propose_target(columns: Sequence[ColumnPreview]) -> ProposedTarget:
    best = max(map(_sign, columns), default=Sign.NONE)
    marked = [column for column in columns if best and _sign(column) == best]
    if best < Sign.CLEAR and (counts := _table_of_counts(columns)):
        return counts
    if len(marked) == 1:
        return ProposedTarget([_setting(marked[0])], marked)
    possible = marked or [column for column in columns if len(column.values) == 2]
    names = listing((yaml_text(column.name) for column in possible), 12)
    if marked:
        reason = f"{names} each look like it"
    elif possible:
        reason = f"no name or value marks it. These have two values: {names}"
    else:
        reason = "no column has just two values"
    return ProposedTarget(
        [
            f"# Cannot tell which column is the outcome: {reason}.",
            "target: COLUMN  # CONFIRM: name it. Unless 1 is the event, write {column: COLUMN, event: VALUE}",
        ]
    )


def _sign(column: ColumnPreview) -> Sign:
    name = words_of(column.name)
    if not 2 <= len(column.values) <= MOST_STATES or has_word(name, NOT_THE_OUTCOME):
        return Sign.NONE
    two_values = len(column.values) == 2
    values_tell = any(map(is_event, column.values))
    may_be_outcome = two_values or values_tell
    if re.fullmatch(OUTCOME_NAME, name):
        return Sign.CERTAIN if may_be_outcome else Sign.WEAK
    if has_word(name, EVENT_NAME):
        is_clear, is_weak = may_be_outcome, len(column.values) <= 4
    elif re.fullmatch(CLASS_NAME, name):
        is_clear, is_weak = values_tell, two_values
    else:
        is_clear, is_weak = False, two_values and values_tell
    if is_clear:
        return Sign.CLEAR
    return Sign.WEAK if is_weak else Sign.NONE


def is_event(value: str) -> bool:
    return has_word(value, EVENTS) and not has_word(value, NEGATIONS)


def _table_of_counts(columns: Sequence[ColumnPreview]) -> ProposedTarget | None:
    counts = [column for column in columns if column.whole and len(column.values) > 2]
    events = next((column for column in counts if column.named("events")), None)
    trials = next((column for column in counts if column.named("trials") and column is not events), None)
    if not events or not trials:
        return None
    names = f"events: {yaml_text(events.name)}, trials: {yaml_text(trials.name)}"
    return ProposedTarget([f"target: {{{names}}}  # CONFIRM: each row counts events out of trials"], [events, trials])


def _setting(column: ColumnPreview) -> str:
    name = yaml_text(column.name)
    keys = [label_key(value) for value in column.values]
    if set(keys) <= {"0", "1"}:
        if keys[0] == "1":
            return f"target: {name}  # CONFIRM: most rows are 1. If 0 is the event, write {{column: {name}, event: 0}}"
        return f"target: {name}  # CONFIRM: this is the outcome, and 1 or true is the event"

    shown = [value for value in column.values if column.is_common(value) or is_usual(value)]
    if len(shown) < 2:
        return f"target: {{column: {name}, event: VALUE}}  # CONFIRM the column, and name the event"
    events = [value for value in shown if is_event(value) or label_key(value) in ("yes", "y")]
    if len(events) in (0, len(shown)):
        events = shown[-1:]  # the rarest
    others = [value for value in shown if value not in events]
    settings = [f"column: {name}", f"event: {yaml_list(events) if events[1:] else yaml_text(events[0])}"]
    if others[1:]:
        non_events = [value for value in others if has_word(value, NON_EVENTS)] or others[:1]
        settings.append(f"non_event: {yaml_list(non_events)}")
        if rest := [value for value in others if value not in non_events]:
            settings.append(f"indeterminate: {yaml_list(rest)}")
    rare = ", and rare ones that you must add" if len(shown) < len(column.values) else ""
    values = listing(map(yaml_text, shown), MOST_STATES)
    return f"target: {{{', '.join(settings)}}}  # CONFIRM the event. The values are {values}{rare}"


def is_usual(value: str) -> bool:
    """Whether a value is one of the words for an outcome, and so says nothing of a borrower however rare it is."""
    return bool(re.fullmatch(rf"{EVENTS}|{NON_EVENTS}|yes|no|[yn\d]", words_of(value)))
