"""The validator's own part: text, responses, overrides and sign-off."""

from typing import Literal

from pydantic import ConfigDict, field_validator

from validator.config.settings import Many, Name, Settings, Variable, key


class Response(Settings):
    owner: str = key("", "Who is to resolve the finding.")
    due: str = key("", "By when.")
    response: str = key("", "Management's response.")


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

    @field_validator("digest")
    @classmethod
    def _as_printed(cls, digest: str) -> str:
        return digest.strip().lower()


class Review(Settings):
    """The validator's own text, in Markdown. The name of a .md file stands for its contents."""

    period: str = key("", "The period under review. It tells this review from others in the history.")
    prepared_by: str = key("", "Who prepared the report.")
    purpose: str = key("", "The purpose of the review: Markdown, or a .md file.")
    conceptual_soundness: str = key("", "The assessment of the model's design: Markdown, or a .md file.")
    limitations: str = key("", "Further limitations: Markdown, or a .md file.")
    comments: dict[str, str] = key({}, "A comment by section: Markdown, or a .md file.")
    findings: dict[str, Response] = key({}, "Owner, due date and response, by finding identifier.")
    overrides: Many[OverrideEntry] = key([], "Results that the validator overrules.")
    sign_off: Many[SignOffEntry] = key([], "Who signs the report.")


class Signature(Settings):
    short = "pkcs12"
    pkcs12: Name = key(..., "The PKCS #12 file with the signing key and certificate.")
    passphrase_env: Variable | None = key(None, "The environment variable that holds its passphrase.")
