"""The contents of results.json. It holds aggregates only, and every document is made from it alone."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from validator.model_types import TypeName
from validator.text import Style

SCHEMA_VERSION = 3  # a new field needs a default, so that stored packs open; see also pack/migration.py

Status = Literal["pass", "inconclusive", "warn", "fail", "info", "not_assessed", "error"]
Severity = Literal["high", "medium", "low"]
FindingStatus = Literal["open", "disputed", "accepted", "closed"]
Length = Literal["brief", "standard", "full"]
SectionPlace = Literal["before_results", "after_results", "appendix"]
SubjectKind = Literal["segment", "group", "feature", "period", "grade", "horizon", "challenger", "check"]
Cell = bool | int | float | str | None
# With `labels`: each text that names a column or sample, by its path, in pieces of which every second is a name.
NamedTexts = dict[str, list[str]]

SEVERITIES: tuple[Severity, ...] = ("high", "medium", "low")
GRAVITY: dict[Status, int] = {
    "not_assessed": 0,
    "info": 1,
    "pass": 2,
    "inconclusive": 3,
    "warn": 4,
    "error": 5,
    "fail": 6,
}

# The document's sections, in order. Every check belongs to one.
AREAS = {
    "data": "Data",
    "model": "The model itself",
    "discrimination": "Discrimination",
    "calibration": "Calibration",
    "grades": "Grades",
    "staging": "Staging",
    "classification": "Classification",
    "diagnostics": "Model diagnostics",
    "stability": "Stability",
    "inputs": "Inputs",
    "segments": "Segments and time",
    "groups": "Differences between groups",
    "challenger": "Challenger",
    "other": "Further checks",
}


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Column(Record):
    key: str
    title: str
    style: Style = "number"


class Table(Record):
    """How to show the check's `tables[name]`. The workbook has every row and column."""

    name: str
    title: str
    columns: list[Column]
    note: str = ""
    most_rows: int = 25  # the document shows this many leading rows; 0 keeps the table to the workbook
    every_sample: bool = False  # show it for a development sample too
    appendix: bool = False  # it bears on neither the verdict nor a decision
    across: str = ""  # the key of a column, such as the horizon, whose values the document sets side by side


class Series(Record):
    """On a chart with `categories`, x holds their positions. A null y is a gap."""

    label: str = ""  # empty for a sample's main series, which takes the sample's name and colour
    kind: Literal["line", "step", "points", "bars", "reference", "cells"] = "line"  # reference: thin, grey and dashed
    x: list[float]
    y: list[float | None]
    low: list[float | None] = []  # an interval: a band round a line, or whiskers on points and bars
    high: list[float | None] = []
    shares: list[float | None] = []  # of cells, which stand at x and y in a heat map; a null one is withheld


class Guide(Record):
    """A threshold or a marker: a thin line across the chart at this x or y."""

    axis: Literal["x", "y"]
    value: float
    label: str


class Axis(Record):
    label: str
    percent: bool = False
    money: bool = False
    log: bool = False
    low: float | None = None
    high: float | None = None


class Chart(Record):
    name: str
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    guides: list[Guide] = []
    categories: list[str] = []
    rows: list[str] = []  # of a heat map, from the top; y holds their positions
    horizontal: bool = False  # categories run down the side; `x` still describes them and `y` the values
    wide: bool = False  # the full width of the page, not half
    overlay: bool = False  # draw all samples' charts of this name as one, joining their categories
    appendix: bool = False  # it bears on neither the verdict nor a decision
    headline: bool = False  # it can stand for the whole review, low and wide on the summary page
    note: str = ""


Exhibit = TypeVar("Exhibit", Chart, Table)


class Figure(Record):
    """A check's leading figure."""

    label: str
    value: float
    style: Style = "decimal3"
    threshold: str = ""  # the pass rule in a few words
    headline: bool = False  # shown on the summary page and followed from review to review
    period: str = ""  # where it is one period's figure, and not the whole sample's
    whole: float | None = None  # the whole sample's, in that case


class Override(Record):
    status: Status
    reason: str
    approver: str


class PartOverride(Override):
    """Of one row of a check's table."""

    part: str  # in words: "region = north", "grade B"
    computed: Status


class CheckResult(Record):
    id: str
    sample: str
    status: Status  # as computed: an override never replaces it
    summary: str
    title: str
    area: str
    decides: bool  # whether it counts toward the verdict
    decided_by: str = ""  # the clause of its rule that gave the status
    figure: Figure | None = None
    values: dict[str, Cell] = {}
    tables: dict[str, list[dict[str, Cell]]] = {}
    notes: list[str] = []
    charts: list[Chart] = []
    layouts: list[Table] = []
    appendix: bool = False  # the whole result is background; one that breaks a rule is in the body all the same
    override: Override | None = None  # of the whole check, or what follows for it from those of its parts
    part_overrides: list[PartOverride] = []


class Method(Record):
    id: str
    title: str
    method: str
    rule: str  # with this run's thresholds; empty where no rule applies
    settings: dict[str, str] = {}  # all that the rule reads, by keys such as "policy" and "auc.pass.at_least"
    needs: list[str] = []  # what the check asks of the config, such as "baseline", and "outcomes" if it reads them


class SampleRecord(Record):
    name: str
    role: Literal["development", "validation", "monitoring"]
    rows_read: int
    rows_used: int
    observations: float
    events: float | None  # None for a continuous outcome, which has the two means instead
    mean_actual: float | None = None
    mean_predicted: float | None = None
    population_only: float = 0  # further observations, which lack an outcome or a score and count toward stability
    exposure: float | None = None  # of the rows with an outcome, or of the scored ones where none has any
    period: str = ""  # of all the rows
    observed_period: str = ""  # of the observations, if it has any


class InputRecord(Record):
    """A data set, or the model, as the pack identifies it. Never an absolute path or a connection URL."""

    name: str
    format: str
    samples: list[str]  # none for the model
    identified_by: str  # in words: "SHA-256 of the file's bytes"
    sha256: str | None = None
    size: int | None = None
    query: str | None = None
    notes: list[str] = []  # how it was read: "Header on line 4", "Decimal comma"


class Area(Record):
    id: str
    title: str
    status: Status
    brief: str  # one short line for the summary page
    conclusion: str  # with its overrides and findings


class Subject(Record):
    """A part of the book or of the model that a finding is about."""

    kind: SubjectKind
    name: str  # a segment's or group's column, a check's id, or else the thing itself
    level: str = ""  # of a segment or group, or of a category in a weak slice


class Basis(Record):
    """The evidence on which one row raised a finding."""

    place: list[Subject]
    observations: float
    gap: float | None = None  # of outcomes over estimates, so that an overstatement is under 0


class Trigger(Record):
    """The rows of one result that raised a finding, and the circumstances in which they last did."""

    check: str
    title: str = ""  # of the check, which a later review may not run
    sample: str
    test: str = "status"  # the cell that has the status, as a row may hold two tests
    places: list[list[Subject]]  # one for each row; an empty one stands for the check's own status
    related: bool = False  # of another cause, which the finding's accounts for
    crashed: bool = False  # so the check needs only to run
    settings: dict[str, str] = {}  # as in `Method`
    measured: dict[str, str] = {}  # the outcome, rows and baseline, by keys such as "target.column" and "where"
    bases: list[Basis] = []  # for those of its rows that broke the rule
    release: str = ""
    data: list[str] = []  # hashes by which the sample would be known again
    beside: list[str] = []  # the samples and periods that there were, none of which can succeed one that has gone


class Finding(Record):
    id: str  # the same from review to review
    part: str = ""  # of a rating system. The identifier then starts with it, as in PD/LEVEL
    severity: Severity
    title: str
    area: str
    samples: list[str]
    checks: list[str]
    subjects: list[Subject] = []  # none where it is about the model as a whole
    evidence: str  # what, where and how much
    exposure: float | None = None  # in the segments, periods or grades that it is about
    exposure_share: float | None = None  # of all the exposure in its samples
    # With `impact`: what its recalibration would add to these, which is under 0 where the model is too cautious.
    expected_loss_change: float | None = None
    rwa_change: float | None = None
    related: list[str] = []  # other results that the same cause accounts for
    action: str
    hint: str = ""  # the setting that may mend it, for whoever wrote the config
    raised_by: list[Trigger] = []
    why_open: str = ""  # for an earlier review's finding, which this one neither raises nor closes
    owner: str = ""
    due: str = ""
    response: str = ""
    named_texts: NamedTexts = {}
    response_review: str = ""  # the review.period in which the response was given
    source: Literal["checks", "validator"] = "checks"  # what the validator typed as evidence or action is Markdown
    computed_severity: Severity | None = None  # None for the validator's own
    computed_title: str = ""  # these three only where the validator has reworded them
    computed_evidence: str = ""
    computed_action: str = ""
    status: FindingStatus = "open"
    reason: str = ""  # for the regrading, the rewording or the status
    raised: str = ""  # a day in ISO 8601, as is `due_date`
    due_date: str = ""  # empty where `due` is not a date
    age_days: int | None = None  # on the day of the run, as is `overdue`
    overdue: bool = False
    pictures: dict[str, str] = {}  # as in `Narrative`

    @property
    def priority(self) -> tuple[int, float]:
        """A key that sorts the gravest first, and among equals the costliest, whichever way its model errs."""
        return SEVERITIES.index(self.severity), -abs(self.expected_loss_change or 0)

    @property
    def regraded(self) -> bool:
        return self.computed_severity not in (None, self.severity)

    @property
    def amended(self) -> bool:
        return self.regraded or bool(self.computed_title or self.computed_evidence or self.computed_action)


class Opinion(Record):
    """The validator's own. It changes no verdict."""

    rating: str
    scale: list[str] = []  # the best first
    conditions: list[str] = []
    valid_until: str = ""  # a day in ISO 8601

    def expired(self, moment: str) -> bool:
        return bool(self.valid_until) and self.valid_until < moment[:10]


class Omission(Record):
    """Something not tested, and why."""

    what: str
    reason: str
    checks: list[str] = []  # ids of those that it kept from running
    minor: bool = False  # it was not needed, or is an extra that was not asked for


class Signatory(Record):
    """It has a date and a digest only if it signs this very result, so that no template can show a false sign-off."""

    role: str
    name: str = ""
    date: str = ""
    digest: str = ""
    comment: str = ""


class OwnSection(Record):
    title: str
    text: str
    place: SectionPlace = "before_results"


class Narrative(Record):
    """The validator's own words, in Markdown."""

    purpose: str = ""
    conceptual_soundness: str = ""
    limitations: str = ""
    comments: dict[str, str] = {}  # by area id, or "summary", "findings" or "scope"
    sections: list[OwnSection] = []
    pictures: dict[str, str] = {}  # each file as a data: URL, by its name in the text


class Branding(Record):
    logo: str = ""  # a data: URL
    colour: str = "#1f3a5f"
    classification: str = ""
    page_size: Literal["A4", "Letter"] = "A4"
    length: Length = "standard"
    annex: Literal["ecb"] | None = None
    template_hashes: dict[str, str] = {}  # of the bank's own templates, which a sign-off covers


class ModelRecord(Record):
    name: str
    type: TypeName = "pd"
    id: str = ""
    version: str = ""
    owner: str = ""
    purpose: str = ""
    tier: str = ""
    next_review: str | None = None  # a day in ISO 8601


class Run(Record):
    id: str
    created: str  # ISO 8601 in UTC; SOURCE_DATE_EPOCH fixes it
    engine: str
    versions: dict[str, str]

    @property
    def release(self) -> str:
        return self.versions.get("model-validator", "")


class PastFigure(Record):
    check: str
    figure: Figure
    status: Status


class PastReview(Record):
    key: str = ""  # tells it from other reviews: its review.period, or a hash of its inputs
    digest: str = ""  # of an earlier review only; this one's is `Results.digest`
    run_id: str
    created: str
    period: str
    verdict: Status
    figures: list[PastFigure]
    opinion: Opinion | None = None

    @property
    def name(self) -> str:
        return self.period or self.created[:10]


class ThresholdChange(Record):
    key: str  # "auc.pass.at_least"; also the policy and checks switched on or off
    before: str
    after: str


class PastOverride(PartOverride):
    """Its `part` is empty for a whole check."""

    check: str
    title: str
    sample: str

    @property
    def name(self) -> str:
        return f"{self.title} for {self.part}" if self.part else self.title


class Baseline(Record):
    """What a review left for the next to be compared with."""

    release: str = ""
    rules: dict[str, str] = {}  # by the key of a `ThresholdChange`
    findings: list[Finding] = []  # all that were open, and any that the validator closed whose rows have not passed
    closed: list[str] = []  # identifiers of all findings that were ever closed
    overrides: list[PastOverride] = []


class Changes(Record):
    """This review against the ones before it."""

    summary: str
    reviews: list[PastReview]  # oldest first, ending with this one
    new: list[str]  # finding identifiers
    recurring: list[str]
    closed: list[Finding]  # tested again and gone, or closed by the validator
    merged: list[Finding] = []  # the fault remains, as part of another finding
    untested: list[Finding]  # not raised, but the rows that raised it have not passed under the same settings
    thresholds: list[ThresholdChange]
    lapsed_overrides: list[PastOverride] = []  # those of the last review that this one does not apply
    baseline: Baseline = Baseline()  # from the review before this one


class Headline(Record):
    check: str
    status: Status
    label: str
    value: float
    style: Style
    threshold: str = ""
    period: str = ""  # as in `Figure`
    previous: float | None = None  # at the review before


class ReviewedModel(Record):
    """A model's review in a line: an entry of a batch's inventory, or a part of a rating system."""

    config: str  # the config's stem or the part's name, which is also that of its pack's folder
    name: str = ""
    type: str = ""
    id: str = ""
    owner: str = ""
    tier: str = ""
    next_review: str | None = None
    period: str = ""
    verdict: Status | None = None  # None where no pack was written
    computed_verdict: Status | None = None  # before overrides
    previous_verdict: Status | None = None
    digest: str = ""
    figures: list[Headline] = []

    @property
    def status(self) -> Status:
        return self.verdict or "error"


class SystemPart(ReviewedModel):
    key: str  # as in `PastReview`
    outcome: str
    conclusion: str
    changes: str  # the summary of them
    overrides: list[PastOverride]
    limitations: list[str]


class Results(Record):
    schema_version: int = SCHEMA_VERSION
    verdict: Status  # pass, warn or fail, after overrides; not_assessed when no rule could be applied
    computed_verdict: Status  # before overrides
    outcome: str  # the proposed outcome, in a few words
    conclusion: str
    opinion: Opinion | None = None
    model: ModelRecord
    parts: list[SystemPart] = []  # of a rating system, whose samples and checks are in their packs
    system: str = ""  # for a part: the rating system, whose sign-off it has
    period: str
    prepared_by: str
    digest: str = ""  # what a sign-off quotes; empty in a pack of format version 1
    signatories: list[Signatory] = []
    signed_off: bool = False  # until then the document is a draft
    sign_off_lines: list[str] = []  # for a draft: the YAML lines to complete under review.sign_off
    sign_off_remarks: list[str] = []  # why an entry does not count, who has two parts, what nobody answers for
    run: Run
    samples: list[SampleRecord] = []
    inputs: list[InputRecord]
    scope: list[str] = []  # what was validated, and how outcome and score were read
    omissions: list[Omission] = []
    limitations: list[str] = []  # the weightiest first
    areas: list[Area] = []  # only those with results
    findings: list[Finding]  # the gravest first
    severity_names: dict[Severity, str] = {}  # the bank's own
    checks: list[CheckResult] = []
    methods: list[Method] = []
    policy: str = ""
    thresholds: dict[str, dict[str, Any]] = {}
    skipped: list[str] = []  # ids of the checks switched off
    narrative: Narrative
    branding: Branding
    config: dict[str, Any]  # resolved, with no absolute path
    changes: Changes | None = None
    named_texts: NamedTexts = {}

    @property
    def open_findings(self) -> list[Finding]:
        """With those of earlier reviews that stay open, or that someone answers for within another."""
        findings = list(self.findings)
        if self.changes:
            findings += self.changes.untested
            findings += [finding for finding in self.changes.merged if finding.owner or finding.due]
        return [finding for finding in findings if finding.status != "closed"]

    @property
    def carried_findings(self) -> list[Finding]:
        """The open findings that only an earlier review raised, the gravest first."""
        raised_now = {finding.id for finding in self.findings}
        carried = [finding for finding in self.open_findings if finding.id not in raised_now]
        return sorted(carried, key=lambda finding: finding.priority)

    def severity_name(self, severity: Severity) -> str:
        return self.severity_names.get(severity, severity.capitalize())


def gravest_samples(samples: Sequence[SampleRecord], checks: Sequence[CheckResult]) -> list[SampleRecord]:
    """Those that decide, the worst first. Of equals the last with outcomes, as they are listed from the oldest."""
    gravities: dict[str, list[int]] = {sample.name: [] for sample in samples}
    for check in checks:
        gravity = GRAVITY[(check.override or check).status]
        if check.sample in gravities and gravity > GRAVITY["pass"]:
            gravities[check.sample].append(gravity)

    def weight(sample: SampleRecord) -> tuple[list[int], bool]:
        return sorted(gravities[sample.name], reverse=True), sample.observations > 0

    deciding = [sample for sample in samples if sample.role != "development"] or samples
    return sorted(deciding, key=weight)[::-1]
