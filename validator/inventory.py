"""The contents of index.json: the models of a batch. The inventory's page and workbook are made from it alone."""

from pydantic import Field

from validator.results import SEVERITIES, FindingStatus, Opinion, Record, ReviewedModel, Severity, Status

GRAVEST_FIRST: tuple[Status, ...] = ("error", "fail", "warn", "inconclusive", "not_assessed", "info", "pass")


class OpenFinding(Record):
    id: str
    severity: Severity
    title: str
    owner: str
    due: str
    retested: bool = True  # false for an earlier review's finding, which this one neither raises nor closes
    severity_name: str = ""  # the bank's
    regraded_from: str = ""  # the name of the computed severity, if it differs
    source: str = "checks"
    status: FindingStatus = "open"
    raised: str = ""
    due_date: str = ""
    age_days: int | None = None  # on the day of the batch, as is `overdue`
    overdue: bool = False
    expected_loss_change: float | None = None
    rwa_change: float | None = None
    action: str = ""
    response: str = ""


class Entry(ReviewedModel):
    exit_code: int
    error: str
    opinion: Opinion | None = None  # the latest that any review gave
    opinion_review: str = ""  # which, if it is an earlier one
    signed_off: bool = False
    findings: list[OpenFinding] = Field(default=[])
    files: dict[str, str] = Field(default={})  # relative to the index

    @property
    def overdue(self) -> int:
        return sum(finding.overdue for finding in self.findings)

    def is_late(self, moment: str) -> bool:
        """Whether the day of its next review has passed."""
        return self.next_review is not None and self.next_review < moment[:10]


class Inventory(Record):
    created: str
    models: list[Entry]
    workbook_sha256: str = ""  # by which a later batch knows that nobody has written in it

    def gravest_first(self) -> list[Entry]:
        def rank(model: Entry) -> tuple[int, int, int, str]:
            return GRAVEST_FIRST.index(model.status), -model.overdue, -len(model.findings), model.name or model.config

        return sorted(self.models, key=rank)

    def register(self) -> list[tuple[Entry, OpenFinding]]:
        """Every open finding: the overdue first, then by severity and cost, then the oldest."""

        def rank(pair: tuple[Entry, OpenFinding]) -> tuple[bool, int, float, int]:
            _, finding = pair
            cost = abs(finding.expected_loss_change or 0)
            return not finding.overdue, SEVERITIES.index(finding.severity), -cost, -(finding.age_days or 0)

        return sorted(((model, finding) for model in self.gravest_first() for finding in model.findings), key=rank)
