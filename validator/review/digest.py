"""The digest: a short hash of one result, which a sign-off quotes.

It covers all of `Results` but the parts named here, so a new field is covered without a word from its author.
"""

import hashlib
import json
import math
import re
from typing import Any

from validator.config.review import WORDING
from validator.results import Results

LENGTH = 12

FINDINGS = ("findings", "changes.closed", "changes.merged", "changes.untested")
# What may change while the result stays the same. A * stands for each item of a list or mapping.
LEFT_OUT = (
    # The sign-off.
    "digest",
    "signatories",
    "signed_off",
    "sign_off_lines",
    "sign_off_remarks",
    "system",
    "config.review.sign_off",
    "config.signature",
    # The time and the software.
    "schema_version",
    "run",
    "changes.reviews.*.created",
    "changes.reviews.*.run_id",
    "changes.reviews.*.digest",
    *(f"{findings}.*.{key}" for findings in FINDINGS for key in ("raised", "age_days", "overdue")),
    # The look of the documents. Their classification and the hashes of the bank's templates count.
    *(f"branding.{key}" for key in ("logo", "colour", "page_size", "length", "annex")),
    "config.report",
    "named_texts",
    "findings.*.named_texts",
    # Where the data and the model lie, and how an engine read them. Their hashes count.
    "config.parts",
    "config.dataset",
    "config.model.file",
    "config.challenger.*.file",
    "config.samples.*.dataset",
    "inputs.*.name",
    "inputs.*.format",
    "inputs.*.notes",
    # What is kept only for the history's own use.
    "changes.baseline",
    "methods.*.needs",
    "omissions.*.checks",
    "omissions.*.minor",
    *(f"{findings}.*.raised_by" for findings in FINDINGS),
)
# What people typed counts exactly, to its last digit.
TYPED = ("config", "thresholds", "narrative", "opinion")
# Sentences print figures rounded to decimals, where 0.125 becomes 0.12 or 0.13 by its last bit. Only their words count.
SENTENCES = {
    "summary",
    "conclusion",
    "brief",
    "evidence",
    "action",
    "remedy",
    "title",
    "label",
    "note",
    "notes",
    "limitations",
}
NUMBER = re.compile(r"\d[\d.,]*")

STEPS = 10_000  # figures count to one part in this many
SMALL = 0.001  # and those under this, as finely as it does


def digest_of(results: Results) -> str:
    text = json.dumps(covered(results), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]


def covered(results: Results) -> dict[str, Any]:
    """What the digest is a hash of."""
    content = results.model_dump(mode="json")
    for path in LEFT_OUT:
        _remove(content, path.split("."))
    typed = {key: content.pop(key) for key in TYPED}
    return _steady(content, in_sentence=False) | typed


def _remove(node: Any, path: list[str]) -> None:
    key, *rest = path
    if key == "*":
        for item in node.values() if isinstance(node, dict) else node:
            _remove(item, rest)
    elif not rest:
        node.pop(key, None)
    elif node.get(key):
        _remove(node[key], rest)


def _steady(node: Any, in_sentence: bool) -> Any:
    """The same, whatever the order in which a machine or an engine added the rows up."""
    if isinstance(node, dict):
        typed = _typed_wording(node)
        return {key: _steady(value, key in SENTENCES and key not in typed) for key, value in node.items()}
    if isinstance(node, list):
        return [_steady(item, in_sentence) for item in node]
    if isinstance(node, str) and in_sentence:
        return NUMBER.sub("#", node)
    if isinstance(node, int | float) and not isinstance(node, bool):
        return _step(node)
    return node


def _typed_wording(finding: dict[str, Any]) -> set[str]:
    """The texts of a finding that the validator wrote. Once carried from an earlier review, they are in no config."""
    return {key for key in WORDING if finding.get("source") == "validator" or finding.get(f"computed_{key}")}


def _step(figure: float) -> int:
    """The figure's place on a scale that is logarithmic, and linear near zero.

    Rounding to decimal digits would put the edges on round numbers, which is just where rates and mean PDs fall.
    """
    return round(STEPS * math.asinh(figure / SMALL))
