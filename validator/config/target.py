"""The observed outcome, and the report's words for it."""

import re
from datetime import date
from typing import Literal, Self, get_args

from pydantic import field_validator, model_validator

from validator.config.days import days_of, months_before
from validator.config.settings import Many, Name, Settings, key
from validator.config.spelling import label_key

TimeUnit = Literal["days", "months", "quarters", "years"]


class Target(Settings):
    short = "column"
    column: Name | None = key(None, "The column of outcomes.")
    event: Many[str] = key([], "The values that mean the event. Not needed for 0/1 or true/false.")
    non_event: Many[str] = key([], "The values that mean no event. Not needed when there is only one other value.")
    indeterminate: Many[str] = key([], "The values that mean neither.")
    indeterminate_as: Literal["excluded", "non_event"] = key("excluded", "How indeterminate rows are counted.")
    events: Name | None = key(None, "For a table of counts: the column with the number of events.")
    trials: Name | None = key(None, "For a table of counts: the column with the number of observations.")
    window: int | None = key(None, "The outcome window, in months from each row's date.", ge=1, le=600)
    as_of: str | None = key(None, "The day up to which outcomes are known. A window that ends later is still open.")
    defaulted: Name | None = key(None, "The column of default dates. It adds vintage curves, and tests open windows.")

    in_default: Name | None = key(None, "For a panel: the column that says whether the account is in default.")
    closed: Name | None = key(None, "For a panel: the column that says whether the account is closed.")
    closed_when: Many[str] = key([], "The values that mean closed. Not needed for 0/1, true/false or yes/no.")
    snapshots: Literal["year", "quarter", "month"] = key("year", "How often a panel's outcome windows start.")
    year_end: int = key(12, "The month of a panel's yearly snapshot. Quarters end in step with it.", ge=1, le=12)

    time: Name | None = key(None, "For a lifetime PD: the column of times to the event, repayment or censoring.")
    unit: TimeUnit | None = key(None, "The unit of that time and of the horizons, unless the column's name says it.")
    prepaid: Many[str] = key([], "For a lifetime PD: the values that mean repaid. A non-event is censored.")

    default: Name | None = key(None, "For a provision: the column of defaults. Without it, those with a loss are.")
    exposure: Name | None = key(None, "For a provision: the column of exposures at default.")

    open: Name | None = key(None, "For an LGD: the column that says whether the workout is still open.")
    open_when: Many[str] = key([], "The values that mean open. Not needed for 0/1, true/false or yes/no.")
    percent: bool = key(False, "For an LGD or a CCF: true if 45 means 45%.")
    floor: float | None = key(None, "For an LGD, a CCF or an amount: lower realised values count as this, such as 0.")
    cap: float | None = key(None, "The same for higher ones, such as 1. Both are rates, even with `percent`.")

    @model_validator(mode="after")
    def _floor_under_cap(self) -> Self:
        if self.floor is not None and self.cap is not None and self.floor >= self.cap:
            raise ValueError(f"floor ({self.floor:g}) must be under cap ({self.cap:g})")
        return self

    @model_validator(mode="after")
    def _open_has_a_column(self) -> Self:
        if self.open_when and not self.open:
            raise ValueError("open_when needs open too: the column that holds those values")
        return self

    @field_validator("as_of")
    @classmethod
    def _last_day(cls, text: str | None) -> str | None:
        if text is None:
            return None
        days = days_of(text)
        if not days or days[0].year < 1900:
            raise ValueError("must be a date such as 2026-09-30, or a month such as 2026-09, which means its end")
        return days[1].isoformat()

    @model_validator(mode="after")
    def _window_has_an_end(self) -> Self:
        if self.defaulted and not self.column:
            raise ValueError(
                "defaulted goes with column: a panel knows the date already, and a table of counts has none"
            )
        if self.defaulted and not self.window:
            raise ValueError("defaulted needs window and as_of too, which say whose outcomes are still open")
        if self.defaulted and self.defaulted == self.column:
            raise ValueError("defaulted is a column of dates, and column one of outcomes such as 0 and 1")
        if self.as_of and not self.window:
            raise ValueError("as_of needs window too: the months in which a row's outcome is observed")
        if self.window and not (self.as_of or self.in_default):
            raise ValueError("window needs as_of too: the day up to which outcomes are known")
        return self

    @property
    def time_unit(self) -> str | None:
        name = (self.time or "").lower()
        return self.unit or next((unit for unit in get_args(TimeUnit) if unit[:-1] in name), None)

    @property
    def year(self) -> int:
        """In the unit of time, at most. It is 0 where the unit is not known."""
        return {"days": 366, "months": 12, "quarters": 4, "years": 1}.get(self.time_unit or "", 0)

    @property
    def last_closed_day(self) -> date | None:
        """A row with a later date has no outcome yet. In a panel, the months themselves say which those are."""
        if self.in_default:
            return None
        return months_before(date.fromisoformat(self.as_of), self.window) if self.window and self.as_of else None

    @property
    def snapshot_months(self) -> list[int]:
        """The months of the year in which a panel's windows start."""
        apart = {"year": 12, "quarter": 3, "month": 1}[self.snapshots]
        return [month for month in range(1, 13) if (month - self.year_end) % apart == 0]

    @model_validator(mode="after")
    def _whole_panel(self) -> Self:
        if not self.in_default:
            if self.closed or self.closed_when or self.snapshot_months != [12]:
                raise ValueError("closed, snapshots and year_end are for a panel, which needs in_default")
        elif self.column or self.events or self.trials or self.indeterminate:
            raise ValueError("a panel takes in_default in place of column, counts and indeterminate")
        elif not self.window:
            raise ValueError("in_default needs window too: the months for which each account is followed, such as 12")
        elif self.closed_when and not self.closed:
            raise ValueError("closed_when needs closed too: the column that holds those values")
        elif self.closed == self.in_default and not self.closed_when:
            raise ValueError("one column for in_default and closed needs closed_when: the values that mean closed")
        return self

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        lists = [self.event, self.non_event, self.indeterminate]
        if self.events or self.trials:
            if not (self.events and self.trials) or self.events == self.trials or self.column or any(lists):
                raise ValueError("a table of counts takes two columns, events and trials, and nothing else")
        elif not (self.column or self.in_default):
            raise ValueError("needs column, or events and trials for a table of counts, or in_default for a panel")
        if self.non_event and not self.event:
            raise ValueError("non_event needs event too")
        meanings = [self.event or ["0", "1"], self.non_event, self.indeterminate, self.prepaid]
        keys = [label for labels in meanings for label in set(map(label_key, labels))]
        if twice := sorted(label for label in keys if keys.count(label) > 1):
            raise ValueError(f"{twice[0]!r} has two meanings. List it under only one of the target's keys")
        return self


def _plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "z", "ch", "sh")) else "s")


class Words(Settings):
    short = "event"
    event: Name = key("default", "The report's word for the event. The other words follow from it.")
    events: Name = key("defaults", "Its plural.")
    non_event: Name = key("non-default", "The word for its absence.")
    non_events: Name = key("non-defaults", "Its plural.")
    probability: Name = key("PD", "The word for the predicted probability.")

    @model_validator(mode="before")
    @classmethod
    def _derive(cls, given: object) -> object:
        if not isinstance(given, dict) or not all(isinstance(word, str) for word in given.values()):
            return given
        event = given.get("event", "default")
        events = given.get("events", _plural(event))
        return {
            "events": events,
            "non_event": f"non-{event}",
            "non_events": _plural(given["non_event"]) if "non_event" in given else f"non-{events}",
            "probability": "PD" if event == "default" else "probability",
        } | given
