"""The settings of one validation as a whole."""

import math
import re
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from validator.config.appearance import Appearance
from validator.config.dataset import Dataset, Date, Filter, Grade, Sample, Stage, Weight
from validator.config.review import Day, Review, Signature
from validator.config.score import Calibration, Costs, Cutoff, Fairness, Feature, Impact, Regression, Scaling, Score
from validator.config.settings import Many, Name, Settings, key
from validator.config.target import Target, Words
from validator.model_types import TYPES, ModelType, TypeName
from validator.text import capital, size_segment

MOST_FEATURES = 2000
MOST_SAMPLES = 50


def _by_bin(codes: object) -> object:
    return codes if isinstance(codes, dict) else {"Special": codes if isinstance(codes, list) else [codes]}


SpecialCodes = Annotated[
    dict[Name, Many[str]], BeforeValidator(_by_bin, json_schema_input_type=dict[Name, list[str]] | list[str])
]


class ModelFile(Settings):
    """How a model is read and run."""

    file: Name | None = key(None, "The model itself: a points or coefficient table, XGBoost, LightGBM or ONNX.")
    inputs: Many[Name] | None = key(None, "Its columns: in order if it does not name them, or as the data spells them.")
    levels: dict[Name, list[str]] | None = key(
        None, "Each category's levels in code order, where the model lacks them."
    )
    special: dict[Name, SpecialCodes] | None = key(None, "The values of a scorecard's special bins, by characteristic.")
    base_points: float | None = key(None, "A constant that the scorecard's table leaves out.")
    no_bin: Literal["unscored", "missing", "zero", "lowest", "last"] | None = key(
        None, "What a value that fits no bin or level is given. Without it, the row is unscored."
    )
    missing: float | None = key(None, "The code that a booster took as missing, such as -999, or 0 after a sparse fit.")
    missing_text: str | None = key(None, "What an ONNX model takes for missing text, if not the empty string.")
    kind: Literal["probability", "percent", "log_odds", "points", "rank"] | None = key(
        None, "What a function or an ONNX model gives, if not the usual. For any model, rank if it only ranks."
    )
    higher: Literal["riskier", "safer"] | None = key(None, "What a higher output of the model means, if not the usual.")
    scaling: Scaling | None = key(None, "Turns the model's points into probabilities.")

    _opened: Any = PrivateAttr(None)

    @property
    def opened(self) -> Any:
        """The `GivenModel` that scores rows, or None. It travels with the config, to executors too."""
        return self._opened

    def with_opened(self, opened: Any) -> Self:
        copy = self.model_copy()
        copy._opened = opened
        return copy

    @field_validator("inputs")
    @classmethod
    def _distinct(cls, names: list[str] | None) -> list[str] | None:
        if names and len(set(names)) < len(names):
            raise ValueError("lists a column twice")
        return names


class Model(ModelFile):
    short = "name"
    name: str = key("", "The model's name, for the cover.")
    type: TypeName = key("pd", "What it estimates: a PD, an LGD, a CCF, an amount, a lifetime PD, or a provision.")
    id: str = key("", "Its identifier in the model inventory.")
    version: str = key("", "The version under review.")
    owner: str = key("", "Who owns the model.")
    purpose: str = key("", "What it is used for, in a few words.")
    tier: str = key("", "Its tier in the bank's ranking of model risk, such as 1 or High.")
    next_review: Day | None = key(None, "The day by which it is to be reviewed again.")

    tolerance: float | None = key(None, "The largest gap from the score that is no difference, in its units.", ge=0)
    scenarios: dict[Name, dict[Name, str]] | None = key(
        None, "Joint shocks by name: for each input a change such as -10%, a value, or missing.", max_length=20
    )


class Challenger(Score, ModelFile):  # type: ignore[misc]
    """A column of scores, or a model's file, whose scores go by its name."""

    column: Name = key("", "The column of its scores, unless it is run from its file.")
    name: Name | None = key(None, "What to call a challenger that is run from its file, if not the file's name.")

    @model_validator(mode="before")
    @classmethod
    def _named_by_its_file(cls, value: object) -> object:
        if not (isinstance(value, dict) and isinstance(value.get("file"), str)):
            return value
        name = value.get("name") or PureWindowsPath(value["file"]).name
        if value.get("column", name) != name:
            raise ValueError("takes column or file, not both")
        return value | {"column": name}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if not self.column:
            raise ValueError("needs column, or else file: the model itself")
        if self.best_estimate:
            raise ValueError("takes no best_estimate. Give its own best estimate as its column")
        if self.pd or self.lgd:
            raise ValueError("takes neither pd nor lgd, which split a provision")
        if self.file and len(self.missing) > 1:
            raise ValueError("with file, missing is the one code that a booster took as missing")
        for name in sorted(Challenger.model_fields.keys() - Score.model_fields.keys()):
            if getattr(self, name) is not None and not self.file:
                raise ValueError(f"{name} needs file too")
        return self

    @model_validator(mode="after")
    def _points(self) -> Self:
        """What a file gives is known only once it is opened."""
        return self if self.file else Score._points(self)  # type: ignore[operator]

    def blamed(self, fault: str) -> str:
        """A fault that was worded for the model under review."""
        own = re.sub(r"(?<![\w'/])model\.(?=[a-z_]+\b)", "challenger.", fault)
        return f"{own} That is for the challenger {self.column}."

    def as_model(self) -> Model:
        given = {name: getattr(self, name) for name in self.model_fields_set & ModelFile.model_fields.keys()}
        return Model.model_validate(given | {"missing": next(iter(self.missing), None)})


DESCRIBING = ("name", "type", "id", "version", "owner", "purpose", "tier", "next_review")
SCORING = [name for name in Model.model_fields if name not in DESCRIBING]


class Privacy(Settings):
    short = "least_rows"
    least_rows: int = key(5, "No output tells apart fewer rows, or fewer borrowers where id is given.", ge=1, le=1000)


def _type_so_far(info: ValidationInfo) -> ModelType:
    return TYPES[info.data["model"].type if "model" in info.data else "pd"]


class Config(Settings):
    model: Model = key(Model.model_construct(), "What is being validated.")
    parts: dict[Name, Name] | None = key(
        None, "For one paper on a rating system: each part's config, by a short name.", min_length=1, max_length=30
    )
    dataset: Dataset | None = key(None, "The scored data.")
    target: Target | None = key(None, "The observed outcome. Without it, only stability is reviewed.")
    score: Score | None = key(None, "The model's output. Without it, model.file or a regression is validated.")
    samples: dict[Name, Sample] = key(
        {"validation": Sample.model_construct()}, "The samples, by name.", min_length=1, max_length=MOST_SAMPLES
    )
    exclusions: dict[Name, Annotated[dict[str, Filter], Field(min_length=1)]] = key(
        {}, "Rows to leave out: each reason with its `where`. The first that matches counts.", max_length=50
    )
    weight: Weight | None = key(None, "Row weights.")
    exposure: Name | None = key(None, "The column of amounts owed. It adds amounts, and tests the largest loans.")
    impact: Impact | None = key(None, "What turns a recalibration into expected loss and risk-weighted assets.")
    stage: Stage | None = key(None, "IFRS 9 stages.")
    features: Many[Feature] = key([], "The model's inputs.", max_length=MOST_FEATURES)
    regression: Regression = key(Regression.model_construct(), "The logistic regression on the features.")
    cutoffs: Many[Cutoff] = key(
        [], "A score at or beyond one predicts the event. A share is written top 2%.", max_length=50
    )
    costs: Costs | None = key(None, "The costs of the two errors, to find the cheapest cut-off.")
    grade: Grade | None = key(None, "Rating grades.")
    challenger: Many[Challenger] = key(
        [], "Other models: their scores on the same rows, or their files.", max_length=50
    )
    segments: Many[Name] = key([], "Columns to break the results down by.", max_length=50)
    case_sensitive: Many[Name] = key([], "Columns in which values that differ only in letter case are different.")
    date: Date | None = key(None, "The observation date.")
    id: Name | None = key(None, "The column that identifies a borrower. It never reaches an output.")
    initial_auc: float | None = key(None, "The AUC at the initial validation, to test against.", gt=0.5, le=1)
    initial_gauc: float | None = key(None, "For an LGD, a CCF or an amount: the same of the gAUC.", gt=0.5, le=1)
    conservative: bool = key(False, "true if over-stated probabilities are intended, so that they only warn.")
    calibration: Calibration = key(Calibration.model_construct(), "The rating philosophy and the asset correlation.")
    policy: Name = key("standard", "standard, strict, or a YAML file of thresholds.")
    thresholds: dict[str, dict[str, Any]] = key({}, "Changes to the policy, by check and key.")
    skip: dict[str, str] = key({}, "Checks to switch off: a list, or a mapping to the reasons.")
    fairness: Fairness | None = key(None, "Groups, such as by sex or age, whose treatment is compared.")
    privacy: Privacy = key(Privacy.model_construct(), "What the outputs may tell apart.")
    words: Words = key({}, "The report's words for the event, or for what is estimated.", validate_default=True)
    labels: dict[Name, Name] = key({}, "What the documents call a column or a sample, by its name.")
    report: Appearance = key(Appearance.model_construct(), "The look of the report.")
    review: Review = key(Review.model_construct(), "The validator's own text, responses, overrides and sign-off.")
    signature: Signature | None = key(None, "Signs the PDF. Needs the `sign` extra.")

    def reads_outcomes(self, sample: str) -> bool:
        return self.target is not None and self.samples[sample].role != "monitoring"

    @property
    def excluded(self) -> dict[str, Sample]:
        """The rows that each exclusion chooses. Its reason has a capital, which the product's own reasons lack."""
        return {capital(reason): Sample.model_construct(where=where) for reason, where in self.exclusions.items()}

    def filters(self, samples: Iterable[str]) -> dict[str, Sample]:
        """Each `where` that is applied to these samples' rows, by its key."""
        own = {f"samples.{name}.where": self.samples[name] for name in samples}
        return own | {
            f"exclusions.{reason}": chosen
            for reason, chosen in zip(self.exclusions, self.excluded.values(), strict=True)
        }

    @property
    def model_type(self) -> ModelType:
        return TYPES[self.model.type]

    @property
    def horizons(self) -> list[int]:
        """A lifetime PD's, shortest first."""
        return list(self.score.horizons) if self.score else []

    @property
    def size_segment(self) -> str:
        """With `exposure`, the name of the segment column that sets the largest loans apart."""
        return size_segment(self.exposure) if self.exposure else ""

    @property
    def segment_columns(self) -> list[str]:
        return [*self.segments, self.size_segment] if self.exposure else self.segments

    @property
    def inputs(self) -> list[Feature]:
        """The features, and the columns that only a challenger's file reads."""
        inputs = {feature.column: feature for feature in self.features}
        for model in filter(None, (challenger.opened for challenger in self.challenger)):
            for one in model.evaluator.inputs:
                inputs.setdefault(one.name, Feature(column=one.name, kind=one.kind))
        return list(inputs.values())

    @property
    def tested_stages(self) -> list[str]:
        """Those whose provision is for the months of the outcome window, which are 12 unless it is given."""
        window = (self.target and self.target.window) or 12
        life = (self.stage and self.stage.life) or math.inf
        return ["1"] * (min(window, life) == min(12, life)) + ["2", "POCI"] * (window >= life)

    @property
    def splits_provision(self) -> bool:
        return bool(self.score and self.score.pd)

    @property
    def only_ranks(self) -> bool:
        return bool(self.score and self.score.kind == "rank")

    @property
    def best_estimate(self) -> str | None:
        return self.score.best_estimate if self.score else None

    @property
    def averages_over_defaults(self) -> bool:
        """An LGD or a CCF through the cycle. A PD's long-run average is one of years."""
        return self.calibration.through_the_cycle and self.model_type.is_continuous

    @property
    def is_panel(self) -> bool:
        return bool(self.target and self.target.in_default)

    @property
    def dates_defaults(self) -> bool:
        """Whether the month of each default is known."""
        return self.is_panel or bool(self.target and self.target.defaulted)

    @property
    def is_table_of_counts(self) -> bool:
        return bool(self.target and self.target.trials)

    @field_validator("score", "challenger")
    @classmethod
    def _in_the_types_units(cls, scores: Score | list[Score] | None, info: ValidationInfo) -> object:
        kind = _type_so_far(info).score_kind

        def typed(score: Score) -> Score:
            if kind == "rate" and score.kind == "percent":
                return score.model_copy(update={"kind": kind, "percent": True})
            return score if {"kind", "file"} & score.model_fields_set else score.model_copy(update={"kind": kind})

        return list(map(typed, scores)) if isinstance(scores, list) else scores and typed(scores)

    @field_validator("words", mode="before")
    @classmethod
    def _in_the_types_words(cls, given: object, info: ValidationInfo) -> object:
        model_type = _type_so_far(info)
        if model_type.estimate and isinstance(given, dict):
            return {"probability": model_type.estimate} | given
        if not (model_type.event and isinstance(given, dict)):
            return given
        word = given.get("event", model_type.event)
        return {"event": word, "events": model_type.events, "probability": f"estimated {word}"} | given

    @field_validator("parts")
    @classmethod
    def _fit_for_folders(cls, parts: dict[str, str] | None) -> dict[str, str] | None:
        names = [name.casefold() for name in parts or {}]
        for name in parts or {}:
            if not re.fullmatch(r"[^\W_][\w -]{0,39}", name) or names.count(name.casefold()) > 1:
                raise ValueError(
                    f"{name!r} names a folder, so it must be unique: up to 40 letters, digits, spaces or -"
                )
        return parts

    @field_validator("exclusions")
    @classmethod
    def _reasons_stay_apart(cls, exclusions: dict[str, object]) -> dict[str, object]:
        if len(set(map(capital, exclusions))) < len(exclusions):
            raise ValueError("has two reasons that differ only in letter case")
        return exclusions

    @field_validator("labels")
    @classmethod
    def _samples_stay_apart(cls, labels: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        shown = [labels.get(name, name) for name in info.data.get("samples", {})]
        if twice := [label for label in shown if shown.count(label) > 1]:
            raise ValueError(f"two samples would be called {twice[0]!r}. Give each a label of its own")
        return labels

    @property
    def cutoff_scores(self) -> list[float]:
        """Every cut-off that is given as a score."""
        cutoffs = [*self.cutoffs, self.fairness and self.fairness.cutoff]
        return [cutoff for cutoff in cutoffs if isinstance(cutoff, float)]

    @field_validator("skip", mode="before")
    @classmethod
    def _reasons(cls, skip: object) -> object:
        skip = [skip] if isinstance(skip, str) else skip
        if isinstance(skip, list) and all(isinstance(check, str) for check in skip):
            return dict.fromkeys(skip, "")
        return {check: reason or "" for check, reason in skip.items()} if isinstance(skip, dict) else skip


class Job(Settings):
    """A config that has been read and checked, with all that it refers to."""

    config: Config
    folder: Path  # what the config's paths are relative to
    name: str  # the config file's stem, or "" for a mapping
    strict: bool
    thresholds: dict[str, dict[str, Any]]  # every check's: its defaults, then the policy's, then the config's
    files: dict[str, str]  # SHA-256 of the config, policy and Markdown files as read, by a name that is not absolute
    pictures: dict[str, str]  # those of the validator's text as data: URLs, by the name there. `files` has them too
