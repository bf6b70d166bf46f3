"""The settings of one validation, in their long forms."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Model(Settings):
    name: str = ""
    id: str = ""
    version: str = ""
    owner: str = ""
    purpose: str = ""


class Dataset(Settings):
    path: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    sql: str | None = None
    url_env: str | None = None
    table: str | None = None


class Target(Settings):
    column: str | None = None
    event: list[str] = []
    non_event: list[str] = []
    indeterminate: list[str] = []
    indeterminate_as: Literal["excluded", "non_event"] = "excluded"
    events: str | None = None
    trials: str | None = None


class Scaling(Settings):
    base_score: float
    base_odds: float = Field(gt=0)  # non-events to one event at the base score
    pdo: float = Field(gt=0)


class Score(Settings):
    column: str
    kind: Literal["probability", "percent", "log_odds", "points"] = "probability"
    higher: Literal["riskier", "safer"] = "riskier"
    scaling: Scaling | None = None
    missing: list[float] = []  # codes for "no score", such as -1 or 9999


class Sample(Settings):
    dataset: Dataset | None = None
    where: dict[str, list[str]] = {}
    role: Literal["development", "validation"] = "validation"


class Weight(Settings):
    column: str
    kind: Literal["frequency", "sampling"]


class Feature(Settings):
    column: str
    kind: Literal["numeric", "category"] | None = None


class Regression(Settings):
    selection: Literal["enter", "forward_lr", "none"] = "enter"
    p_enter: float = Field(0.05, gt=0, lt=1)
    p_remove: float = Field(0.10, gt=0, lt=1)


class Costs(Settings):
    false_negative: float = Field(gt=0)
    false_positive: float = Field(gt=0)


class Grade(Settings):
    column: str
    order: list[str] = []  # safest first
    previous: str | None = None


class Date(Settings):
    column: str
    period: Literal["month", "quarter", "year"] = "month"


class Words(Settings):
    event: str = "default"
    events: str = "defaults"
    non_event: str = "non-default"
    non_events: str = "non-defaults"
    probability: str = "PD"


class Appearance(Settings):
    logo: str | None = None
    colour: str = "#1f3a5f"
    classification: str = ""
    page_size: Literal["A4", "Letter"] = "A4"
    templates: str | None = None


class Response(Settings):
    owner: str = ""
    due: str = ""
    response: str = ""


class Override(Settings):
    check: str
    sample: str | None = None
    status: Literal["pass", "warn", "fail"]
    reason: str = Field(min_length=1)
    approver: str = Field(min_length=1)


class Signatory(Settings):
    role: str
    name: str = ""
    date: str = ""


class Review(Settings):
    """Texts are Markdown. The loader has replaced the name of a .md file with its contents."""

    period: str = ""
    prepared_by: str = ""
    purpose: str = ""
    conceptual_soundness: str = ""
    limitations: str = ""
    comments: dict[str, str] = {}
    findings: dict[str, Response] = {}
    overrides: list[Override] = []
    sign_off: list[Signatory] = []


class Signature(Settings):
    pkcs12: str
    passphrase_env: str | None = None


class Config(Settings):
    model: Model = Model()
    dataset: Dataset | None = None
    target: Target
    score: Score | None = None
    samples: dict[str, Sample] = {"validation": Sample()}
    weight: Weight | None = None
    features: list[Feature] = []
    regression: Regression = Regression()
    cutoffs: list[float] = []
    costs: Costs | None = None
    grade: Grade | None = None
    challenger: list[Score] = []
    segments: list[str] = []
    date: Date | None = None
    id: str | None = None
    initial_auc: float | None = Field(None, gt=0.5, le=1)
    conservative: bool = False
    policy: str = "standard"
    thresholds: dict[str, dict[str, Any]] = {}
    skip: dict[str, str] = {}  # check id: the reason
    words: Words = Words()
    report: Appearance = Appearance()
    review: Review = Review()
    signature: Signature | None = None


class Job(Settings):
    """A config that has been read and checked, with all that it refers to."""

    config: Config
    folder: Path  # what the config's paths are relative to
    name: str  # the config file's stem, or "" for a mapping
    strict: bool
    thresholds: dict[str, dict[str, Any]]  # every check's: its defaults, then the policy's, then the config's
    files: dict[str, str]  # SHA-256 of the config, policy and Markdown files as read, by a name that is not absolute
