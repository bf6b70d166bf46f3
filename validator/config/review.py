"""The validator's own part: opinion, text, findings, overrides and sign-off."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, field_validator, model_validator

from validator.config.days import one_day
from validator.config.settings import Many, Name, Settings, Variable, key
from validator.results import SEVERITIES, FindingStatus, SectionPlace, Severity
from validator.text import listing

Day = Annotated[str, AfterValidator(one_day)]
WORDING = ("title", "evidence", "action")


class OpinionEntry(Settings):
    short = "rating"
    rating: Name = key(..., "The validator's rating, in the bank's own words.", max_length=80)
    scale: Many[Name] = key([], "The bank's ratings, from the best to the worst. The rating must be one of them.")
    conditions: Many[Name] = key([], "What the rating depends on.")
    valid_until: Day | None = key(None, "The last day on which the opinion holds.")

    @model_validator(mode="after")
    def _on_the_scale(self) -> Self:
        if self.scale and self.rating.casefold() not in map(str.casefold, self.scale):
            raise ValueError(f"the rating {self.rating!r} is not on the scale, which has {listing(self.scale, 10)}")
        return self


class SeverityNames(Settings):
    high: Name | None = key(None, "The bank's name for a high severity.", max_length=30)
    medium: Name | None = key(None, "Its name for a medium one.", max_length=30)
    low: Name | None = key(None, "Its name for a low one.", max_length=30)

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if len({(getattr(self, level) or level).casefold() for level in SEVERITIES}) < len(SEVERITIES):
            raise ValueError("gives two severities the same name")
        return self

    def level(self, word: str) -> Severity | None:
        """The bank's names come first, since its High may be the second of three."""
        named = {name.casefold(): level for level in SEVERITIES if (name := getattr(self, level))}
        return ({str(level): level for level in SEVERITIES} | named).get(word.casefold())


class FindingEntry(Settings):
    """What is left out stays as computed, or as the last review left it."""

    title: Name | None = key(None, "The title of your own finding, or yours for a computed one.")
    severity: Name | None = key(None, "high, medium or low, or the bank's name for one.")
    evidence: str | None = key(None, "What was found: Markdown, or a .md file.")
    action: str | None = key(None, "What should be done: Markdown, or a .md file.")
    status: FindingStatus | None = key(None, "accepted means that the bank accepts the risk.")
    reason: Name | None = key(None, "Why it is regraded, reworded or has this status.")
    raised: Day | None = key(None, "When it was raised, if not on the day of its first review here.")
    owner: str | None = key(None, "Who is to resolve the finding.")
    due: str | None = key(None, "By when. After a date, a month or a quarter it is overdue.")
    response: str | None = key(None, "Management's response: Markdown, or a .md file.")

    @field_validator("status", mode="before")
    @classmethod
    def _any_case(cls, status: object) -> object:
        return status.strip().lower() if isinstance(status, str) else status

    @model_validator(mode="after")
    def _with_reason(self) -> Self:
        changed = [name for name in ("severity", "evidence", "action") if getattr(self, name) is not None]
        if changed and not (self.title or self.reason):
            raise ValueError(f"needs a reason to change the {listing(changed)}, or a title if it is your own finding")
        return self


class SectionEntry(Settings):
    title: Name = key(..., "The section's title.", max_length=120)
    text: Name = key(..., "Markdown, or a .md file.")
    place: SectionPlace = key("before_results", "Where it stands in the report.")


class OverrideEntry(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # a grade, a year or a segment may be a number
    check: str = key(..., "The check's identifier.")
    sample: str | None = key(None, "The sample. Without it, all of them.")
    segment: dict[str, str] = key({}, "Only this segment, as {column: level}.", max_length=1)
    grade: str | None = key(None, "Only this grade.")
    period: str | None = key(None, "Only this period, as the report names it.")
    status: Literal["pass", "warn", "fail"] = key(..., "The status that counts. The computed one is shown beside it.")
    reason: Name = key(..., "Why the result is overridden.")
    approver: Name = key(..., "Who approved the override.")


class SignOffEntry(Settings):
    short = "role"
    role: Name = key(..., "Such as Validator or Head of Model Risk.")
    name: str = key("", "Who signs.")
    date: str = key("", "When they signed.")
    digest: str = key("", "The digest of the result that they signed, as its draft prints it.")
    comment: str = key("", "What the signatory adds, such as a reservation.")

    @field_validator("digest")
    @classmethod
    def _as_printed(cls, digest: str) -> str:
        return digest.strip().lower()


class Review(Settings):
    """The validator's own text, in Markdown. The name of a .md file stands for its contents."""

    period: str = key("", "The period under review. It tells this review from others in the history.")
    prepared_by: str = key("", "Who prepared the report.")
    opinion: OpinionEntry | None = key(None, "The validator's opinion. It leads the report, beside the verdict.")
    purpose: str = key("", "The purpose of the review: Markdown, or a .md file.")
    conceptual_soundness: str = key("", "The assessment of the model's design: Markdown, or a .md file.")
    limitations: str = key("", "Further limitations: Markdown, or a .md file.")
    comments: dict[str, str] = key({}, "A comment by section: Markdown, or a .md file.")
    sections: Many[SectionEntry] = key([], "Sections of your own, in order.", max_length=15)
    severities: SeverityNames = key(SeverityNames.model_construct(), "The bank's names for the three severities.")
    findings: dict[str, FindingEntry] = key({}, "Your own findings, and your word on computed ones, by identifier.")
    overrides: Many[OverrideEntry] = key([], "Results that the validator overrules.")
    sign_off: Many[SignOffEntry] = key([], "Who signs the report.")

    @model_validator(mode="after")
    def _known_severities(self) -> Self:
        for name, entry in self.findings.items():
            if entry.severity and not self.severities.level(entry.severity):
                names = listing(getattr(self.severities, level) or level for level in SEVERITIES)
                raise ValueError(f"the finding {name} has the severity {entry.severity!r}. The severities are {names}")
        return self


class Signature(Settings):
    short = "pkcs12"
    pkcs12: Name = key(..., "The PKCS #12 file with the signing key and certificate.")
    passphrase_env: Variable | None = key(None, "The environment variable that holds its passphrase.")
