"""Proposes the outcome: an event, a table of counts, a panel's states, a lifetime, or a realised LGD, CCF or amount.

A column is chosen only if its name or values mark it more clearly than any other.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import product

import polars as pl

from validator.config.spelling import label_key, words_of
from validator.sources import dates
from validator.sources.proposal.columns import LEAST_ROWS, NAMES, ColumnPreview, guess, has_word, written
from validator.text import listing

MOST_STATES = 12  # values of a column such as a loan's status
EVENTS = (
    "bad|default(s|ed|er)?|delinquen(t|cy)|dlq(in)?|dpd|npl|charged? ?off|writ(e|ten) ?off|bankrupt(cy)?|"
    "fraud(ulent)?|churn(ed)?|attrit(ed|ion)|exited"
)
NON_EVENTS = "good|paid|repaid|performing|existing"
YES = ("yes", "y")
NEGATIONS = "no|non|not|never"
# Names. A default in the past is one of a model's inputs, and a predicted one is its output.
OUTCOME_NAME = r"(.* )?target( .*)?|y|label|outcome|y true"
EVENT_NAME = f"{EVENTS}|outcome|label|event|response|purchased?|not fully paid|creditability|(loan|credit) status"
CLASS_NAME = "class|status|(credit )?risk"
NOT_THE_OUTCOME = "prev|previous|prior|past|hist|history|before|on file|pred|predicted|prediction"

# A panel
ACCOUNT_NAME = "account|acct|loan|contract|facility|obligor|borrower|customer|client|firm|company"
STATE_NAME = "(in|is) default|default status|dpd 90|90 ?dpd|npl|npe|non ?performing"
DEFAULT_NAME = "default(ed)?"  # as likely a ready-made outcome, unless closures are flagged beside it
CLOSED_NAME = "closed|closure"
LOOKS_AHEAD = r"\d+ ?(m|y|mo|months?)|next|within|ever|fwd|forward|target|outcome|bad|y"
IN_DEFAULT = "default(ed)?|npl|npe|non ?performing|charged? ?off|writ(e|ten) ?off"
CLOSED = "closed|(re|pre)?paid|matured|redeemed"

# A lifetime PD
PD_NAME = "c?pd|cum|cumulative|lifetime|prob|probability|pred|predicted"
TIME_NAME = "time|duration|tte|mob|followed|follow up|days|months|quarters|years"
NOT_THE_TIME = "term|tenor|maturity|employed|employment|address|past due|arrears|since|history"
IN_YEARS = r"\d+ ?(y|yrs?|years?)|(y|yr|year) \d+"
PER_YEAR = {"days?": 365, "months?|mob": 12, "quarters?": 4}
EXIT_NAME = f"{EVENT_NAME}|status|exit|target"
PREPAID = "(pre|re)?paid|prepay(ment)?|matured|settled|redeemed|closed"

# An LGD, a CCF or an amount
REALISED = "reali[sz]ed|actual|observed|obs|true|workout"
ESTIMATED = "estimated?|est|predicted|prediction|pred|forecast|expected|model(l?ed)?|fitted|hat|assigned"
TYPE_NAMES = {"lgd": "lgd|loss given default|loss rate|severity", "ccf": "ccf|conversion|leq", "amount": "ead|amount"}
ANY_TYPE = "|".join(TYPE_NAMES.values())

# A provision
PROVISION = "ecl|provisions?|allowance|impairment|expected (credit )?loss"
LOSS = "loss(es)?|write ?offs?|charge ?offs?"
AT_DEFAULT = f"at default|{REALISED}"
AT_THE_END = "next|end|later|closing|after"


class Sign(IntEnum):
    """How clearly a column is marked as the outcome."""

    NONE = 0
    WEAK = 1
    CLEAR = 2
    CERTAIN = 3


@dataclass(frozen=True)
class Proposal:
    """The lines for the target and, but for a PD, the score."""

    lines: list[str]
    columns: Sequence[ColumnPreview] = ()  # those that it uses
    model_type: str = "pd"


def propose_target(columns: Sequence[ColumnPreview]) -> Proposal:
    best = max(map(_sign, columns), default=Sign.NONE)
    marked = [column for column in columns if best and _sign(column) == best]
    if best < Sign.CLEAR and (counts := _table_of_counts(columns)):
        return counts
    if len(marked) == 1:
        return Proposal([_setting(marked[0])], marked)
    possible = marked or [column for column in columns if len(column.values) == 2]
    names = listing((written(column) for column in possible), 12)
    if marked:
        reason = f"{names} each look like it"
    elif possible:
        reason = f"no name or value marks it. These have two values: {names}"
    else:
        reason = "no column has just two values"
    unknown = guess("target", "COLUMN", "name it. Unless 1 is the event, write {column: COLUMN, event: VALUE}")
    return Proposal([f"# Cannot tell which column is the outcome: {reason}.", unknown])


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


def _table_of_counts(columns: Sequence[ColumnPreview]) -> Proposal | None:
    counts = [column for column in columns if column.whole and len(column.values) > 2]
    events = next((column for column in counts if column.named("events")), None)
    trials = next((column for column in counts if column.named("trials") and column is not events), None)
    if not events or not trials:
        return None
    line = guess("target", {"events": events, "trials": trials}, "each row counts events out of trials")
    return Proposal([line], [events, trials])


def _setting(column: ColumnPreview) -> str:
    keys = [label_key(value) for value in column.values]
    if set(keys) <= {"0", "1"}:
        if keys[0] == "1":
            reversed_flag = written({"column": column, "event": "0"})
            return guess("target", column, f"most rows are 1. If 0 is the event, write {reversed_flag}")
        return guess("target", column, "this is the outcome, and 1 or true is the event")

    shown = _shown(column)
    if len(shown) < 2:
        return guess("target", {"column": column, "event": "VALUE"}, "this is the outcome. Name its event")
    events = [value for value in shown if is_event(value) or label_key(value) in YES]
    if len(events) in (0, len(shown)):
        events = shown[-1:]  # the rarest
    others = [value for value in shown if value not in events]
    settings = {"column": column, "event": events}
    if others[1:]:
        non_events = [value for value in others if has_word(value, NON_EVENTS)] or others[:1]
        settings |= {"non_event": non_events, "indeterminate": [value for value in others if value not in non_events]}
    return guess("target", settings, _about_values(column))


def _shown(column: ColumnPreview) -> list[str]:
    """The common values, and the usual words for an outcome, which say nothing of a borrower however rare they are."""
    usual = re.compile(rf"{EVENTS}|{NON_EVENTS}|yes|no|[yn\d]")
    return [value for value, rows in column.values.items() if rows >= LEAST_ROWS or usual.fullmatch(words_of(value))]


def _about_values(column: ColumnPreview) -> str:
    shown = _shown(column)
    rare = ", and rare ones that you must add" if len(shown) < len(column.values) else ""
    return f"what each value means. They are {listing(map(written, shown), MOST_STATES)}{rare}"


def possible_keys(columns: Sequence[ColumnPreview]) -> list[tuple[str, str]]:
    """The columns that may be a panel's account and date, the likeliest first."""
    accounts = [column.name for column in columns if column.named("id")]
    accounts += [column.name for column in columns if has_word(column.name, ACCOUNT_NAME)]
    pairs = product(accounts, [column.name for column in columns if column.is_date])
    return [(account, date) for account, date in dict.fromkeys(pairs) if account != date]


def is_panel(keys: pl.DataFrame) -> bool:
    """Of two columns, account and date: whether most accounts have several dates, and hardly any has a date twice."""
    pairs = keys.unique()
    dates_of_account = pairs.to_series().unique_counts().to_numpy()
    return pairs.height > 0.99 * keys.height and bool((dates_of_account > 1).mean() > 0.5)


def propose_panel(columns: Sequence[ColumnPreview], date: ColumnPreview, target: Proposal) -> Proposal:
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
            guess("target", "COLUMN", "put one of these in this line's place"),
            f"# For its state:\n# target: {written(_in_default(state, closed, date))}",
            "# For what came later:",
            *(f"# {line.removeprefix('# ')}" for line in target.lines),
        ]
        return Proposal(lines, target.columns)
    lines = [
        "# This looks like a panel. Once a year, the accounts that perform are followed for the window.",
        guess("target", _in_default(states[0], closed, date), "this is the state at that date, not what came later"),
    ]
    return Proposal(lines, [states[0], closed] if closed else states[:1])


def panel_hint(target: Proposal) -> Iterator[str]:
    """For an outcome that is named like a state, in what is not plainly a panel."""
    for column in target.columns:
        if has_word(column.name, STATE_NAME):
            yield "# If each row is an account's month, and that flag its state in the month, write instead:"
            yield f"# target: {{in_default: {written(column)}, window: 12, snapshots: year}}"


def _in_default(state: ColumnPreview | None, closed: ColumnPreview | None, date: ColumnPreview) -> dict[str, object]:
    values = _shown(state) if state else []
    settings: dict[str, object] = {"in_default": state or "COLUMN"}
    if events := [value for value in values if _means_default(value) or label_key(value) in YES]:
        settings |= {"event": events, "non_event": [value for value in values if value not in events]}
    if closed:
        settings["closed"] = closed
    elif closures := [value for value in values if has_word(value, CLOSED)]:
        settings |= {"closed": state, "closed_when": closures}
    year_end = max(map(_month_of_year, date.values))
    return settings | {"window": 12, "snapshots": "year", "year_end": year_end if year_end < 12 else None}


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


def propose_lifetime(columns: Sequence[ColumnPreview]) -> Proposal | None:
    """The target and the score. None unless the file plainly holds one."""
    horizons = _horizons(columns)
    others = [column for column in columns if column not in horizons.values()]
    time = next(filter(_is_time, others), None)
    exits = [column for column in others if has_word(column.name, EXIT_NAME) and 2 <= len(column.values) <= MOST_STATES]
    outcome = next((column for column in exits if column is not time), None)
    if len(horizons) < 2 or time is None or outcome is None:
        return None
    score = {"horizons": _in_unit_of(time, horizons), "prepayment": "allowed_for"}
    lines = [
        "# This looks like a lifetime PD. A non-event is censored at its time, which is in the horizons' unit.",
        "# Unless the time's name says that unit, add it to the target, as in `unit: months`.",
        guess("target", {"column": outcome, **_meanings(outcome), "time": time}, _about_values(outcome)),
        guess("score", score, "cumulative PDs. Write `ignored` if they take no loan to be repaid early"),
    ]
    return Proposal(lines, [outcome, time, *horizons.values()], "lifetime_pd")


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


def _meanings(column: ColumnPreview) -> dict[str, list[str]]:
    """Among numbers, 1 is the event and 2 is repayment."""
    values = sorted(_shown(column))
    events = [value for value in values if is_event(value) or label_key(value) in ("1", *YES)]
    prepaid = [value for value in values if value not in events and (has_word(value, PREPAID) or value == "2")]
    others = [value for value in values if value not in events + prepaid]
    return {"event": events or ["VALUE"], "non_event": others, "prepaid": prepaid}


def propose_provision(columns: Sequence[ColumnPreview]) -> Proposal | None:
    """It takes two amounts, named as a provision and as a loss."""

    def plainest(words: str, unless: str, are_rates: bool = False) -> ColumnPreview | None:
        numeric = [one for one in columns if one.numbers is not None and one.within(0, 1.5) == are_rates]
        named = [one for one in numeric if has_word(one.name, words) and not has_word(one.name, unless)]
        return min(named, key=lambda one: len(one.name), default=None)

    provision = plainest(PROVISION, f"{AT_THE_END}|stage|id")
    loss = plainest(LOSS, f"{PROVISION}|{ESTIMATED}|given|rate|date")
    if not (provision and loss):
        return None
    flags = [one for one in columns if has_word(one.name, EVENTS) and not has_word(one.name, NOT_THE_OUTCOME)]
    default = next((one for one in flags if set(map(label_key, one.values)) <= {"0", "1"}), None)
    exposure = plainest(NAMES["exposure"], f"{AT_DEFAULT}|{AT_THE_END}")
    at_default = plainest(f"({NAMES['exposure']}) ({AT_DEFAULT})|({REALISED}) ({NAMES['exposure']})", "id")
    pd, lgd = (plainest(rate, f"{REALISED}|lifetime", are_rates=True) for rate in ("pd", "lgd"))
    split = {"pd": pd, "lgd": lgd} if pd and lgd and default and exposure else {}
    target = {"column": loss, "default": default, "exposure": at_default}
    lines = [
        guess("target", target, "this is the whole loss of each default in the next 12 months"),
        guess("score", {"column": provision, **split}, "this is the provision at their start"),
    ]
    if exposure:
        lines.append(guess("exposure", exposure, "this is the amount owed then"))
    return Proposal(lines, list(filter(None, [*target.values(), provision, *split.values(), exposure])), "ecl")


def propose_estimate(columns: Sequence[ColumnPreview], file_name: str) -> Proposal | None:
    """The pair must be named as one, as `realised_lgd` and `lgd` are, or `actual` and `predicted`."""
    numeric = [column for column in columns if column.numbers is not None and not column.named("id")]
    has_flag = bool(propose_target(columns).columns)
    if has_flag and any(has_word(column.name, "pd") for column in numeric):
        return None  # it is a PD model's file, whatever else it holds
    for model_type, names in TYPE_NAMES.items():
        if pair := _pair([column for column in numeric if has_word(column.name, names)]):
            return _estimate(model_type, *pair)
    unnamed = [column for column in numeric if not has_word(column.name, ANY_TYPE)]
    marked = [column for column in unnamed if has_word(column.name, f"{REALISED}|{ESTIMATED}")]
    pair = _pair(marked) or _pair([*marked, *(column for column in numeric if has_word(column.name, "lgd|ccf"))])
    pair = pair or _beside_a_score(numeric)
    if pair is None or has_flag:
        return None
    hints = " ".join([file_name, *(column.name for column in pair)])
    hinted = next((model_type for model_type, names in TYPE_NAMES.items() if has_word(hints, names)), None)
    return _estimate(hinted or ("lgd" if _is_rate(pair[1]) else "amount"), *pair)


def _estimate(model_type: str, realised: ColumnPreview, estimated: ColumnPreview) -> Proposal:
    def setting(column: ColumnPreview) -> object:
        return column if model_type == "amount" or _is_rate(column) else {"column": column, "percent": "true"}

    lines = [
        guess("target", setting(realised), "this is the realised value. It is not floored or capped"),
        guess("score", setting(estimated), "this is the model's estimate of it"),
    ]
    return Proposal(lines, [realised, estimated], model_type)


def _pair(columns: Sequence[ColumnPreview]) -> tuple[ColumnPreview, ColumnPreview] | None:
    """One of the two may go unmarked. An outcome with two values is a default flag, and no realised value."""
    realised = [column for column in columns if has_word(column.name, REALISED)]
    estimated = [
        column for column in columns if has_word(column.name, ESTIMATED) and not has_word(column.name, REALISED)
    ]
    unmarked = [column for column in columns if not has_word(column.name, f"{REALISED}|{ESTIMATED}")]
    if not (realised or estimated):
        return None
    realised, estimated = realised or unmarked, estimated or unmarked
    if not (realised and estimated):
        return None
    plainest = min(realised, key=lambda column: len(column.name)), min(estimated, key=lambda column: len(column.name))
    return plainest if len(plainest[0].values) > 2 else None


def _beside_a_score(columns: Sequence[ColumnPreview]) -> tuple[ColumnPreview, ColumnPreview] | None:
    """Such as `lgd` and `score`."""
    realised = [column for column in columns if has_word(column.name, "lgd|ccf") and len(column.values) > 2]
    scores = [column for column in columns if has_word(column.name, "score") and column.is_probability]
    return (realised[0], scores[0]) if realised and scores and realised[0] is not scores[0] else None


def _is_rate(column: ColumnPreview) -> bool:
    assert column.numbers is not None
    return 2 * int(column.numbers.is_between(-2, 2).sum()) > len(column.numbers)
