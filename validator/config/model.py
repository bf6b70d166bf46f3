"""The settings of one validation: their long forms, their short forms, and the rules within each."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from validator.config.spelling import label_key

MOST_FEATURES = 2000
MOST_SAMPLES = 50

T = TypeVar("T")


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("cannot be blank")
    return text.strip()


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError("takes the name of an environment variable, such as WAREHOUSE_URL, and never its value")
    return name


Many = Annotated[list[T], BeforeValidator(_listed)]  # one item needs no brackets
Name = Annotated[str, AfterValidator(_filled)]
Variable = Annotated[str, AfterValidator(_variable)]


def key(default: Any, description: str, **limits: Any) -> Any:
    """A setting with the description that editors show. A default of `...` makes it required."""
    return Field(default, description=description, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    short: ClassVar[str | None] = None  # the key that a bare value stands for

    @model_validator(mode="before")
    @classmethod
    def _long_form(cls, value: object) -> object:
        return {cls.short: value} if cls.short and isinstance(value, str) else value


class Model(Settings):
    short = "name"
    name: str = key("", "The model's name, for the cover.")
    id: str = key("", "Its identifier in the model inventory.")
    version: str = key("", "The version under review.")
    owner: str = key("", "Who owns the model.")
    purpose: str = key("", "What it is used for, in a few words.")


class Dataset(Settings):
    short = "path"
    path: Name | None = key(None, "A data file or a Parquet folder, relative to the config. ${VARIABLE} is expanded.")
    sheet: str | None = key(None, "The worksheet. Needed only when several hold the columns.")
    encoding: str = key("utf-8", "The text encoding, such as cp1252 or utf-16.")
    separator: str | None = key(None, "One character, or tab. Found from the header when it is , ; | or a tab.")
    decimal: Literal[".", ","] | None = key(None, "The decimal mark. Needed only when the numbers do not show it.")
    date_format: str | None = key(None, "A strptime pattern such as %d/%m/%Y, or excel or sas for day numbers.")
    catalog: Name | None = key(None, "A .sas7bcat file with the value labels of a .sas7bdat file.")
    sql: Name | None = key(None, "A query, run in a read-only transaction.")
    url_env: Variable | None = key(None, "The environment variable that holds the database's SQLAlchemy URL.")
    table: Name | None = key(None, "A catalog table. Needs Spark.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not an encoding. Usual ones are utf-8, cp1252 and utf-16") from None
        return name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, text: str | None) -> str | None:
        text = "\t" if text in ("tab", r"\t") else text
        if text is not None and (len(text) != 1 or not text.isascii() or text in '"\r\n'):
            raise ValueError('must be one ASCII character, such as ";", or the word tab')
        return text

    @field_validator("date_format")
    @classmethod
    def _date_pattern(cls, text: str | None) -> str | None:
        if text not in (None, "excel", "sas") and not re.search("%[Yy]", text or ""):
            raise ValueError('must be a pattern with a year, such as "%d/%m/%Y" or "%m/%d/%Y", or excel or sas')
        return text

    @property
    def places(self) -> int:
        """How many of path, sql and table are given. None is needed where the caller supplies the data."""
        return 3 - [self.path, self.sql, self.table].count(None)

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.places > 1:
            raise ValueError("takes only one of path, sql and table")
        if (self.sql is None) != (self.url_env is None):
            raise ValueError("sql and url_env go together: url_env names the variable that holds the database's URL")
        return self


class Target(Settings):
    short = "column"
    column: Name | None = key(None, "The column of outcomes.")
    event: Many[str] = key([], "The values that mean the event. Not needed for 0/1 or true/false.")
    non_event: Many[str] = key([], "The values that mean no event. Not needed when there is only one other value.")
    indeterminate: Many[str] = key([], "The values that mean neither.")
    indeterminate_as: Literal["excluded", "non_event"] = key("excluded", "How indeterminate rows are counted.")
    events: Name | None = key(None, "For a table of counts: the column with the number of events.")
    trials: Name | None = key(None, "For a table of counts: the column with the number of observations.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        lists = [self.event, self.non_event, self.indeterminate]
        if self.events or self.trials:
            if not (self.events and self.trials) or self.events == self.trials or self.column or any(lists):
                raise ValueError("a table of counts takes two columns, events and trials, and nothing else")
        elif not self.column:
            raise ValueError("needs column, or events and trials for a table of counts")
        if self.non_event and not self.event:
            raise ValueError("non_event needs event too")
        meanings = [self.event or ["0", "1"], self.non_event, self.indeterminate]
        keys = [label for labels in meanings for label in set(map(label_key, labels))]
        if twice := sorted(label for label in keys if keys.count(label) > 1):
            raise ValueError(f"{twice[0]!r} has two meanings. List it under one of event, non_event and indeterminate")
        return self


class Scaling(Settings):
    base_score: float = key(..., "The points at which the odds are base_odds.")
    base_odds: float = key(..., "Non-events to one event at the base score.", gt=0)
    pdo: float = key(..., "The points that double the odds.", gt=0)


class Score(Settings):
    short = "column"
    column: Name = key(..., "The column of scores.")
    kind: Literal["probability", "percent", "log_odds", "points"] = key("probability", "The score's units.")
    higher: Literal["riskier", "safer"] = key("riskier", "What a higher score means. Required for points.")
    scaling: Scaling | None = key(None, "Turns points into probabilities, which calibration needs.")
    missing: Many[float] = key([], "Codes for 'no score', such as -1 or 9999. Their rows are excluded.")

    @property
    def ceiling(self) -> int | None:
        """The top of a scale that starts at 0, or None where any number is a score."""
        return {"probability": 1, "percent": 100}.get(self.kind)

    @model_validator(mode="after")
    def _points(self) -> Self:
        if self.kind == "points" and "higher" not in self.model_fields_set:
            raise ValueError("points need a direction. Add `higher: safer` or `higher: riskier`")
        if self.scaling and self.kind != "points":
            raise ValueError("scaling applies only to `kind: points`")
        return self


class Sample(Settings):
    short = "dataset"
    dataset: Dataset | None = key(None, "This sample's own data set. Without it, the top-level one.")
    where: dict[str, Annotated[Many[str], Field(min_length=1)]] = key({}, "Keeps rows with these values, by column.")
    role: Literal["development", "validation"] = key("validation", "development for the rows the model was built on.")


class Weight(Settings):
    short = "column"
    column: Name = key(..., "The column of weights.")
    kind: Literal["frequency", "sampling"] = key(
        ..., "frequency if a row stands for that many identical rows; sampling if it was drawn with odds of 1 in that."
    )


class Feature(Settings):
    short = "column"
    column: Name = key(..., "A model input.")
    kind: Literal["numeric", "category"] | None = key(None, "Taken from the values unless given.")


class Regression(Settings):
    short = "selection"
    selection: Literal["enter", "forward_lr", "none"] = key("enter", "Fit all features, select stepwise, or fit none.")
    p_enter: float = key(0.05, "Stepwise: a feature enters below this p-value.", gt=0, lt=1)
    p_remove: float = key(0.10, "Stepwise: a feature leaves above this p-value.", gt=0, lt=1)

    @model_validator(mode="after")
    def _no_cycle(self) -> Self:
        if self.p_remove < self.p_enter:
            raise ValueError(f"p_remove ({self.p_remove:g}) must be at least p_enter ({self.p_enter:g})")
        return self


class Costs(Settings):
    false_negative: float = key(..., "The cost of a missed event.", gt=0)
    false_positive: float = key(..., "The cost of a false alarm.", gt=0)


class Grade(Settings):
    short = "column"
    column: Name = key(..., "The column of rating grades.")
    order: list[Name] = key([], "The whole scale, safest first.")
    previous: Name | None = key(None, "The column with each row's previous grade.")

    @field_validator("order")
    @classmethod
    def _distinct(cls, order: list[str]) -> list[str]:
        keys = [label_key(grade) for grade in order]
        if twice := [grade for grade, name in zip(order, keys, strict=True) if keys.count(name) > 1]:
            raise ValueError(f"lists {twice[0]!r} twice. Grades match whatever their case")
        return order


class Date(Settings):
    short = "column"
    column: Name = key(..., "The column of observation dates.")
    period: Literal["month", "quarter", "year"] = key("month", "The periods that dates are grouped into.")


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
    def _derive(cls, value: object) -> object:
        given = {"event": value} if isinstance(value, str) else value
        if not isinstance(given, dict) or not all(isinstance(word, str) for word in given.values()):
            return value
        event = given.get("event", "default")
        events = given.get("events", _plural(event))
        return {
            "events": events,
            "non_event": f"non-{event}",
            "non_events": _plural(given["non_event"]) if "non_event" in given else f"non-{events}",
            "probability": "PD" if event == "default" else "probability",
        } | given


class Appearance(Settings):
    logo: Name | None = key(None, "A PNG, JPEG or SVG file for the cover.")
    colour: str = key("#1f3a5f", 'The accent colour, in quotes: "#1f3a5f".')
    classification: str = key("", "A mark for every page, such as Confidential.")
    page_size: Literal["A4", "Letter"] = key("A4", "The paper size of the PDF.")
    templates: Name | None = key(None, "A folder of templates that override the built-in ones.")

    @field_validator("colour", mode="before")
    @classmethod
    def _hex(cls, colour: object) -> str:
        if not isinstance(colour, str) or not re.fullmatch("#([0-9a-fA-F]{3}){1,2}", colour):
            raise ValueError('must be a hex colour in quotes, such as "#1f3a5f". Without them, # starts a comment')
        return colour if len(colour) == 7 else "#" + "".join(digit * 2 for digit in colour[1:])


class Response(Settings):
    owner: str = key("", "Who is to resolve the finding.")
    due: str = key("", "By when.")
    response: str = key("", "Management's response.")


class Override(Settings):
    check: str = key(..., "The check's identifier.")
    sample: str | None = key(None, "The sample. Without it, all of them.")
    status: Literal["pass", "warn", "fail"] = key(..., "The status that counts. The computed one is shown beside it.")
    reason: Name = key(..., "Why the result is overridden.")
    approver: Name = key(..., "Who approved the override.")


class Signatory(Settings):
    short = "role"
    role: Name = key(..., "Such as Validator or Head of Model Risk.")
    name: str = key("", "Who signs.")
    date: str = key("", "When they signed.")


class Review(Settings):
    """The validator's own text, in Markdown. The name of a .md file stands for its contents."""

    period: str = key("", "The period under review, for the cover.")
    prepared_by: str = key("", "Who prepared the report.")
    purpose: str = key("", "The purpose of the review: Markdown, or a .md file.")
    conceptual_soundness: str = key("", "The assessment of the model's design: Markdown, or a .md file.")
    limitations: str = key("", "Further limitations: Markdown, or a .md file.")
    comments: dict[str, str] = key({}, "A comment by section: Markdown, or a .md file.")
    findings: dict[str, Response] = key({}, "Owner, due date and response, by finding identifier.")
    overrides: Many[Override] = key([], "Results that the validator overrules.")
    sign_off: Many[Signatory] = key([], "Who signs the report.")


class Signature(Settings):
    short = "pkcs12"
    pkcs12: Name = key(..., "The PKCS #12 file with the signing key and certificate.")
    passphrase_env: Variable | None = key(None, "The environment variable that holds its passphrase.")


class Config(Settings):
    model: Model = key(Model.model_construct(), "What is being validated.")
    dataset: Dataset | None = key(None, "The scored data.")
    target: Target = key(..., "The observed outcome.")
    score: Score | None = key(None, "The model's output. Without it, a regression on the features is validated.")
    samples: dict[Name, Sample] = key(
        {"validation": Sample.model_construct()}, "The samples, by name.", min_length=1, max_length=MOST_SAMPLES
    )
    weight: Weight | None = key(None, "Row weights.")
    features: Many[Feature] = key([], "The model's inputs.", max_length=MOST_FEATURES)
    regression: Regression = key(Regression.model_construct(), "The logistic regression on the features.")
    cutoffs: Many[float] = key([], "A score at or beyond a cut-off predicts the event.", max_length=50)
    costs: Costs | None = key(None, "The costs of the two errors, to find the cheapest cut-off.")
    grade: Grade | None = key(None, "Rating grades.")
    challenger: Many[Score] = key([], "Other models' scores on the same rows.", max_length=50)
    segments: Many[Name] = key([], "Columns to break the results down by.", max_length=50)
    date: Date | None = key(None, "The observation date.")
    id: Name | None = key(None, "The column that identifies a borrower. It never reaches an output.")
    initial_auc: float | None = key(None, "The AUC at the initial validation, to test against.", gt=0.5, le=1)
    conservative: bool = key(False, "true if over-stated probabilities are intended, so that they only warn.")
    policy: Name = key("standard", "standard, strict, or a YAML file of thresholds.")
    thresholds: dict[str, dict[str, Any]] = key({}, "Changes to the policy, by check and key.")
    skip: dict[str, str] = key({}, "Checks to switch off: a list, or a mapping to the reasons.")
    words: Words = key(Words.model_construct(), "The report's words for the event.")
    report: Appearance = key(Appearance.model_construct(), "The look of the report.")
    review: Review = key(Review.model_construct(), "The validator's own text, responses, overrides and sign-off.")
    signature: Signature | None = key(None, "Signs the PDF. Needs the `sign` extra.")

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
