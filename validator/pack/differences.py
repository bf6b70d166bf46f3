"""Compares a pack's results with those of a fresh run, and tells changed rules from other differences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from validator.config.review import Review
from validator.results import CheckResult, Results
from validator.review.digest import covered
from validator.review.sign_off import sign_off
from validator.text import listing

TOLERANCE = 1e-9  # relative; another processor or engine may add in another order


@dataclass(frozen=True)
class RerunDifference:
    text: str
    changed_rule: str = ""  # what another release does differently, if that accounts for it
    mark: str = "differs"  # or "changed", of a file

    def __str__(self) -> str:
        return f"rule changed: {self.text} ({self.changed_rule})" if self.changed_rule else f"{self.mark}: {self.text}"


def differences(stored: Results, fresh: Results, same_config: bool) -> list[RerunDifference]:
    """What a later release merely adds, such as a check, a figure or a column, is no difference."""
    same_release = stored.run.release == fresh.run.release
    inputs = _changed_inputs(stored, fresh)
    # With other data or another config, no difference can be put down to the release.
    attribute = not same_release and same_config and all(difference.changed_rule for difference in inputs)
    new_checks = {check.id for check in fresh.checks} - stored.thresholds.keys()  # it lists every check of its release

    def departures(name: str, before: Any, after: Any, changed_rule: str = "") -> list[RerunDifference]:
        line = _departure(name, before, after, additions=same_release)
        return [RerunDifference(line, changed_rule if attribute else "")] if line else []

    found = []
    before, after = _checks(stored), _checks(fresh)
    for check, sample in before | after:
        if same_release or check not in new_checks:
            old, new = before.get((check, sample)), after.get((check, sample))
            found += departures(f"{check} on {sample}", old, new, _changed_rule(check, stored, fresh))
    # The verdict and the findings follow from the checks, and so do their differences.
    follows = bool(found or new_checks) and all(one.changed_rule for one in found)
    cause = "it follows from checks that changed or are new" if follows else ""
    found += departures("the review", _review(stored), _review(fresh), cause)
    old_samples, new_samples = _samples(stored), _samples(fresh)
    for name in old_samples | new_samples:
        found += departures(name, old_samples.get(name), new_samples.get(name))
    if same_release:
        found += departures("thresholds", stored.thresholds, fresh.thresholds)
    if same_release and same_config and not (inputs or found):
        return _beyond_the_figures(stored, fresh) + _false_sign_off(stored)
    return inputs + found


def _changed_inputs(stored: Results, fresh: Results) -> list[RerunDifference]:
    hashes = {(record.sha256, record.query) for record in fresh.inputs}
    kinds = {record.identified_by for record in fresh.inputs}
    changed = []
    for record in stored.inputs:
        if (record.sha256, record.query) in hashes:
            continue
        unlike = f"input {record.name} cannot be compared"
        if record.identified_by in kinds:
            changed.append(RerunDifference(f"input {record.name}", mark="changed"))
        elif stored.run.release != fresh.run.release:
            changed.append(RerunDifference(unlike, "it is hashed in another way"))
        else:
            changed.append(RerunDifference(f"{unlike}, as it is hashed in another way"))
    return changed


def _beyond_the_figures(stored: Results, fresh: Results) -> list[RerunDifference]:
    """Sentences, charts and all else that a sign-off covers. A rerun has the config's hashes, and no templates."""
    before, after = covered(stored), covered(fresh)
    unequal = [key for key in before if key not in ("config", "branding") and before[key] != after[key]]
    return [RerunDifference(f"the text or charts of {listing(unequal)}")] if unequal else []


def _false_sign_off(stored: Results) -> list[RerunDifference]:
    review = Review.model_validate(stored.config["review"])
    again = sign_off(stored, review.sign_off)
    if again == stored or (stored.system and again.digest == stored.digest):  # a part's sign-off is its system's
        return []
    return [RerunDifference("the digest or the sign-off does not follow from the pack's results and config")]


def _changed_rule(check: str, stored: Results, fresh: Results) -> str:
    """Every pack records each check's method, rule and thresholds, so no list of changes has to be kept."""
    old, new = (next((one for one in results.methods if one.id == check), None) for results in (stored, fresh))
    if old is None or new is None:
        return "it runs in only one of the two releases"
    changes = {
        "method": old.method != new.method,
        "rule": old.rule != new.rule,
        "thresholds": stored.thresholds.get(check) != fresh.thresholds.get(check),
    }
    changed = [part for part, differs in changes.items() if differs]
    return f"its {listing(changed)} changed" if changed else ""


def _review(results: Results) -> dict[str, Any]:
    return {"verdict": results.verdict, "findings": ", ".join(finding.id for finding in results.findings)}


def _samples(results: Results) -> dict[str, Any]:
    """Less what a pack of an earlier release did not record."""
    return {f"sample {sample.name}": sample.model_dump(exclude_unset=True) for sample in results.samples}


def _checks(results: Results) -> dict[tuple[str, str], dict[str, Any]]:
    return {(check.id, check.sample): _figures(check) for check in results.checks}


def _figures(check: CheckResult) -> dict[str, Any]:
    return {
        "status": check.status,
        **check.values,
        "leading figure": check.figure and check.figure.value,
        "override": check.override and check.override.status,
        "tables": check.tables,
    }


def _departure(name: str, before: Any, after: Any, additions: bool) -> str:
    if before is None or after is None:
        return f"{name} is only in the {'rerun' if before is None else 'pack'}"
    unequal = list(_unequal("", before, after, additions))
    return f"{name}: {listing(unequal, 3)}" if unequal else ""


def _unequal(key: str, before: Any, after: Any, additions: bool) -> Iterator[str]:
    """`additions` says whether a key that only `after` has counts."""
    if isinstance(before, list) and isinstance(after, list):
        if len(before) != len(after):
            yield f"{key} had {len(before)} rows, now {len(after)}"
            return
        before, after = dict(enumerate(before, 1)), dict(enumerate(after, 1))
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after if additions else before:
            yield from _unequal(f"{key}.{name}" if key else name, before.get(name), after.get(name), additions)
    elif isinstance(before, int | float) and isinstance(after, int | float):
        if not math.isclose(before, after, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 1000):
            yield f"{key} was {before!r}, now {after!r}"
    elif isinstance(before, dict | list) or isinstance(after, dict | list):
        yield f"{key} was {'added' if before is None else 'removed'}"
    elif before != after:
        yield f"{key} was {before!r}, now {after!r}"
