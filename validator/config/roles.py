"""The roles that a column can play: which key of the config names it, how it is read and where its values go."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from validator.config.model import Config
from validator.config.spelling import label_key, name_key
from validator.errors import ConfigError


class ReadAs(Enum):
    OUTCOME = auto()  # as the kind of outcome's decoder says
    SCORE = auto()
    NUMBER = auto()
    LGD = auto()
    MATURITY = auto()
    ASSET_CLASS = auto()
    FEATURE = auto()  # numbers or labels, as declared or as the values show
    LABEL = auto()
    GRADE = auto()
    PREVIOUS_GRADE = auto()
    STAGE = auto()
    PERIOD = auto()
    IDENTIFIER = auto()


MODEL_INPUT = "model"  # what is said to name a given model's inputs, which the config need not list
CHALLENGER_INPUT = "challenger.file"
NUMERIC = (ReadAs.SCORE, ReadAs.NUMBER, ReadAs.LGD, ReadAs.MATURITY)
AS_TYPED = (
    ReadAs.LABEL,
    ReadAs.GRADE,
    ReadAs.PREVIOUS_GRADE,
    ReadAs.STAGE,
    ReadAs.PERIOD,
    ReadAs.IDENTIFIER,
    ReadAs.ASSET_CLASS,
)
MAY_HOLD_STATE = (ReadAs.GRADE, ReadAs.STAGE, ReadAs.LABEL)  # as D or stage 3 says that a panel's account is in default


@dataclass(frozen=True)
class LevelLimit:
    most: int  # different values
    advice: str  # for a column with more


@dataclass(frozen=True)
class ColumnRole:
    key: str  # in the config, such as "grade.previous"
    read_as: ReadAs
    field: str  # of `Rows`
    many: bool = False  # the key takes a list, and the field is a mapping by column
    limit: LevelLimit | None = None
    listed_by: str = ""  # the property that lists the columns, where they are not the key's own value

    def settings(self, config: Config) -> dict[str, Any]:
        """The columns that play this role, each with its own settings, or its name where it has none."""
        return dict(self.listed(config))

    def listed(self, config: Config) -> list[tuple[str, Any]]:
        """The same as pairs, in which a column that the config lists twice stands twice."""
        value: Any = config
        for name in (self.listed_by or self.key).split("."):
            value = value and getattr(value, name)
        items = (value or []) if self.many else [value]
        pairs = [(getattr(item, "column", item), item) for item in items]
        return [(column, item) for column, item in pairs if column]


_CATEGORIES = LevelLimit(10_000, "Is it an identifier? Remove it from features, or group its values.")
_SEGMENTS = LevelLimit(1000, "Is it an identifier or an amount? Segment by a column of groups instead.")
_GROUPS = LevelLimit(100, "Is it a number, such as age? Give its `bands`.")
_GRADES = LevelLimit(200, "Is it a score? A grade is one of a short scale.")
_PERIODS = LevelLimit(2000, "Set date.period to quarter or year.")

ROLES = (
    ColumnRole("target", ReadAs.OUTCOME, "outcome"),
    ColumnRole("features", ReadAs.FEATURE, "features", many=True, limit=_CATEGORIES),
    ColumnRole("target.events", ReadAs.OUTCOME, "outcome"),
    ColumnRole("target.trials", ReadAs.OUTCOME, "outcome"),
    ColumnRole("target.in_default", ReadAs.OUTCOME, "outcome"),
    ColumnRole("target.closed", ReadAs.OUTCOME, "outcome"),
    ColumnRole("target.defaulted", ReadAs.OUTCOME, "outcome"),
    ColumnRole("target.open", ReadAs.OUTCOME, "outcome"),
    ColumnRole("target.time", ReadAs.OUTCOME, "outcome"),
    ColumnRole("target.default", ReadAs.OUTCOME, "outcome"),
    ColumnRole("target.exposure", ReadAs.OUTCOME, "outcome"),
    ColumnRole("score.pd", ReadAs.NUMBER, "provision_pd"),
    ColumnRole("score.lgd", ReadAs.NUMBER, "provision_lgd"),
    ColumnRole("score", ReadAs.SCORE, "score"),
    ColumnRole("score.best_estimate", ReadAs.SCORE, "score"),
    ColumnRole("score.horizons", ReadAs.SCORE, "term_structure", True, listed_by="score.horizon_columns"),
    ColumnRole("weight", ReadAs.NUMBER, "weight"),
    ColumnRole("exposure", ReadAs.NUMBER, "exposure"),
    ColumnRole("impact.lgd", ReadAs.LGD, "lgd", listed_by="impact.lgd_column"),
    ColumnRole("impact.maturity", ReadAs.MATURITY, "maturity", listed_by="impact.maturity_column"),
    ColumnRole("impact.asset_class", ReadAs.ASSET_CLASS, "asset_class", listed_by="impact.class_column"),
    ColumnRole("challenger", ReadAs.SCORE, "challengers", many=True),
    ColumnRole("segments", ReadAs.LABEL, "segments", many=True, limit=_SEGMENTS),
    ColumnRole("fairness.attributes", ReadAs.LABEL, "attributes", True, _GROUPS, "fairness.label_columns"),
    ColumnRole("fairness.attributes", ReadAs.NUMBER, "attribute_numbers", True, listed_by="fairness.number_columns"),
    ColumnRole("grade", ReadAs.GRADE, "grade", limit=_GRADES),
    ColumnRole("grade.previous", ReadAs.PREVIOUS_GRADE, "previous_grade", limit=_GRADES),
    ColumnRole("grade.before_override", ReadAs.GRADE, "model_grade", limit=_GRADES),
    ColumnRole("stage", ReadAs.STAGE, "stage"),
    ColumnRole("stage.next", ReadAs.STAGE, "next_stage"),
    ColumnRole("date", ReadAs.PERIOD, "period", limit=_PERIODS),
    ColumnRole("id", ReadAs.IDENTIFIER, "borrower"),
)


def columns_read_as(config: Config, *ways: ReadAs) -> dict[str, str]:
    """The columns that are read in one of these ways, each with the key that names it."""
    return {
        column: role.key
        for role in ROLES
        if role.read_as in ways
        for column, settings in role.listed(config)
        if not getattr(settings, "file", None)  # whose scores are computed
    }


def label_columns(config: Config, samples: Iterable[str]) -> dict[str, str]:
    """The columns that are read as typed, features and outcomes aside."""
    filters = {column: key for key, chosen in config.filters(samples).items() for column in chosen.values}
    return filters | columns_read_as(config, *AS_TYPED)


def case_sensitive_columns(config: Config) -> set[str]:
    """The label columns in which Aa is not AA: those that the config lists, and a scale that has both."""
    listed = set(map(name_key, config.case_sensitive))
    labels = label_columns(config, config.samples) | columns_read_as(config, ReadAs.FEATURE)
    columns = {column for column in labels if name_key(column) in listed}
    grades = columns_read_as(config, ReadAs.GRADE, ReadAs.PREVIOUS_GRADE).keys()
    order = config.grade.order if config.grade else []
    scale_has_both = columns & grades or len(set(map(label_key, order))) < len(order)
    columns -= columns_read_as(config, ReadAs.OUTCOME).keys()
    return columns | grades if scale_has_both else columns


def wanted_columns(config: Config, samples: Collection[str]) -> dict[str, str]:
    """All that is read for these samples."""
    wanted = columns_read_as(config, ReadAs.OUTCOME)
    if not any(map(config.reads_outcomes, samples)):  # a table of counts still needs each line's size
        wanted = {column: key for column, key in wanted.items() if key == "target.trials"}
    wanted |= {column: key for key, chosen in config.filters(samples).items() for column in chosen.ranges}
    wanted |= columns_read_as(config, ReadAs.FEATURE, *NUMERIC) | label_columns(config, samples)
    if config.model.opened:
        wanted |= {name: MODEL_INPUT for name in config.model.opened.names if wanted.get(name) == "features"}
    wanted |= {one.column: CHALLENGER_INPUT for one in config.inputs if one.column not in wanted}
    for column in wanted:
        if column.startswith("^") and column.endswith("$"):  # polars takes it for a pattern
            raise ConfigError(f"A column cannot be called {column!r}. Rename it in the data and in the config.")
    return wanted


def only_segments(config: Config) -> set[str]:
    """The segment columns whose values are printed in no other role."""
    others = [role for role in ROLES if role.limit and role.key != "segments"]
    return set(config.segments).difference(*(role.settings(config) for role in others))
