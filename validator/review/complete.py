"""From the computed results to the whole review: the validator's word, the history, and then the sign-off."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from validator.config.review import Review
from validator.labels import marked, without_marks
from validator.markdown import picture_names
from validator.results import Finding, Narrative, Omission, Opinion, Results
from validator.review.entries import FindingEditor, is_own
from validator.review.history import Past, is_same_review, past_after, past_before, with_changes
from validator.review.retest import as_raised, gone_findings
from validator.review.sign_off import sign_off
from validator.text import listing, plural, sentence

UNUSED = "This review has no finding with that identifier."
ORPHANED = "The model on which it was raised has left the rating system, so it was not tested again."


def complete_after(previous: Results | None, computed: Results, review: Review, pictures: Mapping[str, str]) -> Results:
    """A run of the same review takes its place. But what somebody has signed gives way only to the same result."""
    if previous is None:
        return complete(computed, review, pictures, Past())
    if is_same_review(computed, previous):
        results = complete(computed, review, pictures, past_before(previous))
        is_signed = previous.signed_off or any(person.digest for person in previous.signatories)
        if not is_signed or results.digest == previous.digest:
            return results
    return complete(computed, review, pictures, past_after(previous, computed))


def complete(computed: Results, review: Review, pictures: Mapping[str, str], past: Past) -> Results:
    today = date.fromisoformat(computed.run.created[:10])
    editor = FindingEditor(review, pictures, today)
    findings = _findings(computed, editor, past)
    known = {finding.id for finding in [*findings, *past.baseline.findings]} | set(past.baseline.closed)
    unused = [Omission(what=f"Response to {name}", reason=UNUSED) for name in sorted(review.findings.keys() - known)]
    results = computed.model_copy(
        update={
            "opinion": Opinion(**review.opinion.model_dump(exclude_none=True)) if review.opinion else None,
            "severity_names": review.severities.model_dump(exclude_none=True),
            "findings": findings,
            "omissions": [*computed.omissions, *unused],
            "narrative": _narrative(review, pictures),
        }
    )
    conclusion = f"{marked(results, 'conclusion')} {sentence(_findings_in_words(results))}"
    results = results.model_copy(update={"conclusion": conclusion})
    if past.reviews:
        results = with_changes(results, past, gone_findings(past.baseline.findings, results, editor.amended))
    has_labels = bool(results.config.get("labels"))
    if has_labels or results.changes:  # the conclusion, reworded findings and the changes quote names, with their marks
        results = without_marks(results, keep_places=has_labels)
    return sign_off(results, review.sign_off)  # last, as its digest covers all the rest


def reminders(results: Results) -> Iterator[str]:
    """What whoever ran the review should hear of at once."""
    yield from (f"{finding.id}: {finding.hint}" for finding in results.findings if finding.hint)
    if results.opinion and results.opinion.expired(results.run.created):
        yield f"The opinion was valid until {results.opinion.valid_until}, which has passed."
    if overdue := [finding.id for finding in results.open_findings if finding.overdue]:
        yield f"{plural(len(overdue), 'finding is', 'findings are')} overdue: {listing(overdue)}."
    if undated := [finding.id for finding in results.open_findings if finding.due and not finding.due_date]:
        yield f"`due` is not a date for {listing(undated)}, so it is never marked overdue."
    for omission in results.omissions:
        if omission.reason == UNUSED:
            yield f"{omission.what}: {UNUSED}"


def _findings(computed: Results, editor: FindingEditor, past: Past) -> list[Finding]:
    """The gravest and then the costliest first, and any that is closed last."""
    earlier = {finding.id: finding for finding in past.baseline.findings}
    own = [finding for finding in computed.findings if not finding.part]
    findings = [as_raised(finding, earlier.get(finding.id), computed) for finding in own]
    findings = [editor.computed(finding, earlier.get(finding.id)) for finding in findings]
    of_parts = {finding.id: finding for finding in computed.findings if finding.part}  # which their reviews settled
    findings += of_parts.values()
    carried = [editor.amended(one) for one in earlier.values() if one.source == "validator" and not one.part]
    orphans = [one for one in earlier.values() if one.part and one.id not in of_parts]
    carried += [editor.amended(one.model_copy(update={"why_open": ORPHANED})) for one in orphans]
    findings += [finding for finding in carried if finding.status != "closed"]
    taken = {finding.id for finding in findings} | earlier.keys()
    for name, entry in editor.review.findings.items():
        closed_before = entry.status == "closed" and name in past.baseline.closed
        if is_own(name, entry, computed.thresholds) and name not in taken and not closed_before:
            findings.append(editor.own(name))
    findings = [_as_first_raised(finding, past, editor) for finding in findings]
    return sorted(findings, key=lambda finding: (finding.status == "closed", *finding.priority))


def _as_first_raised(finding: Finding, past: Past, editor: FindingEditor) -> Finding:
    """An edit of a review does not make its findings younger."""
    if finding.id not in past.raised or finding.part:
        return finding
    return editor.amended(finding.model_copy(update={"raised": past.raised[finding.id]}))


def _narrative(review: Review, pictures: Mapping[str, str]) -> Narrative:
    narrative = Narrative(**review.model_dump(include=set(Narrative.model_fields)))
    texts = [narrative.purpose, narrative.conceptual_soundness, narrative.limitations, *narrative.comments.values()]
    texts += [section.text for section in narrative.sections]
    shown = {name: pictures[name] for text in texts for name in picture_names(text)}
    return narrative.model_copy(update={"pictures": shown})


def _findings_in_words(results: Results) -> str:
    findings: Sequence[Finding] = [finding for finding in results.findings if finding.status != "closed"]
    if not results.findings:
        return "There are no findings"
    if not findings:
        return "Every finding is closed"
    grades = [results.severity_names.get(finding.severity, finding.severity) for finding in findings]
    if len(findings) == 1:
        return f"There is one finding, of {grades[0]} severity: “{marked(findings[0], 'title')}”"
    return f"There are {len(findings)} findings. The most serious is “{marked(findings[0], 'title')}” ({grades[0]})"
