"""What every format of model provides, and the rules that the formats share."""

import importlib
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from validator.batches.rows import MISSING, Floats, Labels
from validator.config.model import Config
from validator.config.spelling import name_key, quoted, suggestion, tidy
from validator.config.target import Target
from validator.errors import ConfigError, DataError, InputError

T = TypeVar("T")
Column = Floats | Labels
Inputs = Mapping[str, Column]  # as the data holds them
Mask = NDArray[np.bool_]
Units = Literal["probability", "percent", "log_odds", "points"]

BLANK = -1  # the codes of a missing value, and of a level that the model does not know
UNKNOWN = -2
# How exports write a missing category. One that the model knows as a level stays a level.
WRITTEN_BLANKS = frozenset([MISSING, "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"])


class ModelFault(ConfigError):
    """A fault in a model. The caller adds the file's name."""


@dataclass(frozen=True)
class ModelInput:
    name: str
    kind: Literal["numeric", "category"] | None  # None: as the column's values show
    levels: tuple[str, ...] = ()  # those that the model knows


class Mistake(NamedTuple):
    """A usual reason for a gap between production and the model."""

    habit: str  # what production does
    setting: str = ""  # what to set, where production may be the one that is right


class Evaluator(ABC):
    """Scores rows. It is used by many threads at once, and is sent to Spark's executors."""

    format: str
    gives: Units | None = "probability"  # None: the same as the score column
    inputs: Sequence[ModelInput]
    notes: Sequence[str] = ()  # how the model was read, for a reader to confirm
    library = ""  # the one that scores, with its version

    @abstractmethod
    def score(self, inputs: Inputs) -> Floats:
        """NaN for a row that the model cannot score."""

    def unknown(self, inputs: Inputs) -> dict[str, Mask]:
        """For each input that can have them, the rows whose value fits no bin or level."""
        return {one.name: level_codes(inputs[one.name], one.levels) == UNKNOWN for one in self.inputs if one.levels}

    def mistakes(self, inputs: Inputs) -> Iterator[tuple[Mistake, Floats]]:
        """The usual ways to implement this format wrongly, and the scores that each would give."""
        yield from ()

    def __getstate__(self) -> dict[str, Any]:
        """A library's own object stays behind, and each process makes its own from the file's bytes."""
        return {name: value for name, value in vars(self).items() if name != "loaded"}


def length(column: Column) -> int:
    return len(column.codes if isinstance(column, Labels) else column)


def is_blank(column: Column) -> Mask:
    return column.is_missing() if isinstance(column, Labels) else np.isnan(column)


def level_codes(column: Column, levels: Sequence[str]) -> NDArray[np.int32]:
    """Each row's place among `levels`, BLANK or UNKNOWN. Letter case counts, as it does to a model."""
    assert isinstance(column, Labels)
    places = {tidy(level): place for place, level in enumerate(levels)}
    places |= {level: place for place, level in enumerate(levels)}

    def code(text: str) -> int:
        unlisted = BLANK if text in WRITTEN_BLANKS else UNKNOWN
        return places.get(text, places.get(tidy(text), unlisted))

    return np.array([code(text) for text in column.levels], np.int32).take(column.codes)


def input_names(own: Sequence[str], count: int, config: Config) -> list[str]:
    """The columns for a model's `count` inputs. `own` are the names that it holds, if any."""
    given = config.model.inputs or []
    own = respelled(own, given)
    if own and set(map(name_key, given)) <= set(map(name_key, own)):
        return own
    if not given and config.score:  # a wrong order then shows as a gap from the score
        given = [feature.column for feature in config.features]
    if not given or len(given) != count:
        raise ModelFault(f"it takes {count} inputs by position. List their columns, in order, under model.inputs.")
    return list(given)


def respelled(own: Sequence[str], columns: Sequence[str]) -> list[str]:
    """A model's names as these columns spell them: `net inc` is net_inc to LightGBM and skl2onnx, and net.inc to R."""

    def loose(name: str) -> str:
        return re.sub(r"[\W_]", "_", name_key(name)).lstrip("_")

    taken = set(map(name_key, own))
    unchanged = taken.intersection(map(name_key, columns))
    changed = {loose(column): column for column in columns if name_key(column) not in taken}
    return [name if name_key(name) in unchanged else changed.get(loose(name), name) for name in own]


def by_own_names(given: Mapping[str, T], names: Collection[str], setting: str, what: str = "an input") -> dict[str, T]:
    """A setting's values, by the model's own spelling of the names that it gives."""
    by_key = {name_key(name): name for name in names}
    for name in given:
        if name_key(name) not in by_key:
            raise ModelFault(f"{setting} names {quoted(name)}, which is not {what}. {suggestion(name, names)}")
    return {by_key[name_key(name)]: value for name, value in given.items()}


def given_levels(names: Sequence[str], config: Config) -> dict[str, list[str]]:
    return by_own_names(config.model.levels or {}, names, "model.levels")


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ModelFault(f"it needs {module}. In the project's folder, run pip install '.[{extra}]'") from None
    except OSError as error:
        raise ModelFault(f"{module} is installed but cannot load ({error}). It needs OpenMP, as libgomp1.") from None


@contextmanager
def explaining(what: str, fault: type[InputError] = DataError) -> Iterator[None]:
    """Whatever a library or a user's function raises becomes a refusal, with the first line of its message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0][:300]
        raise fault(f"{what}: {type(error).__name__}: {first_line}") from error


def event_class(classes: Sequence[object], target: Target | None) -> int:
    """Which of a classifier's classes its score is the probability of: 1, or the word that target.event names."""
    names = [name_key(tidy(str(one))) for one in classes]
    if len(names) != 2:
        raise ModelFault(f"it has {len(names)} classes, and only a model of two is validated.")
    if set(names) in ({"0", "1"}, {"false", "true"}):
        return names.index(max(names))
    events = set(map(name_key, target.event if target else []))
    if len(events.intersection(names)) != 1:
        raise ModelFault(f"its classes are {names[0]!r} and {names[1]!r}. Name the event's under target.event.")
    return int(names[1] in events)
