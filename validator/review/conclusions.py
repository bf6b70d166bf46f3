"""The verdict, and the sentences that state it for the whole review and for each area."""

from collections.abc import Iterable, Iterator, Sequence

from validator.checks.causes import OF_PARTS, Cause
from validator.checks.rule import is_judged, worst
from validator.config.model import Config
from validator.config.target import Words
from validator.results import AREAS, GRAVITY, Area, Finding, SampleRecord, Status, gravest_samples
from validator.review.runner import Assessment, needs_finding, several_samples
from validator.text import capital, count, listing, named, plural, sentence

OUTCOMES: dict[Status, str] = {
    "pass": "Fit for continued use",
    "warn": "Fit for use, subject to the findings",
    "fail": "Not fit for use as it stands",
    "not_assessed": "No opinion",
}
IN_SAMPLE: dict[Status, str] = {
    "pass": "Adequate on its development data; to be confirmed on new data",
    "warn": "Adequate on its development data, subject to the findings",
}
WITHOUT_OUTCOMES: dict[Status, str] = {
    "pass": "Stable; performance is not tested",
    "warn": "Stability needs attention; performance is not tested",
    "fail": "To be investigated before further use",
}
VERBS: dict[Status, str] = {  # with {} for what it passes or fails
    "pass": "passes{}",
    "warn": "passes{} with warnings",
    "fail": "fails{}",
    "not_assessed": "could not be assessed",
}


def verdict(assessments: Iterable[Assessment], overridden: bool = True) -> Status:
    """The worst deciding status. A crash or an unconfirmed level rules out a pass, and sound data earns none."""
    statuses: list[Status] = []
    for assessment in assessments:
        record = assessment.record
        status = assessment.status if overridden else record.status
        sound_data = (record.area == "data" or record.id == "missing_values") and status == "pass"
        if status == "error" or (status == "inconclusive" and assessment.concerns):
            status = "warn"
        if record.decides and status not in ("info", "inconclusive") and not sound_data:
            statuses.append(status)
    return worst(statuses)


def fails_in_part(assessments: Sequence[Assessment]) -> bool:
    """Whether all that fails is the performance of some segments, periods or grades."""
    failing = [one for one in assessments if one.record.decides and one.status == "fail"]
    return bool(failing) and all(one.concerns and {c.cause for c in one.concerns} <= set(OF_PARTS) for one in failing)


def outcome(assessments: Sequence[Assessment], findings: Sequence[Finding], samples: Sequence[SampleRecord]) -> str:
    """What the tool proposes, given the samples that decide."""
    status = verdict(assessments)
    if fails_in_part(assessments):
        gravest = [finding.id for finding in findings if finding.severity == "high"]
        if Cause.LEVEL in gravest:
            return "Fails in part of the book, and is miscalibrated overall"
        return "Fails in part of the book; correct it or restrict its use there"
    if status in WITHOUT_OUTCOMES and all(map(_lacks_outcomes, samples)):
        return WITHOUT_OUTCOMES[status]
    if samples[0].role == "development" and status in IN_SAMPLE:
        return IN_SAMPLE[status]
    return OUTCOMES[status]


def _lacks_outcomes(sample: SampleRecord) -> bool:
    return not sample.observations and sample.population_only > 0


def areas(
    assessments: Sequence[Assessment], findings: Sequence[Finding], samples: Sequence[SampleRecord]
) -> list[Area]:
    """`samples` are those that decide."""
    ranks = {sample.name: rank for rank, sample in enumerate(_gravest_first(samples, assessments))}
    checks = {name: place for place, name in enumerate(dict.fromkeys(one.record.id for one in assessments))}
    deciding = [assessment for assessment in assessments if assessment.record.decides]
    deciding.sort(key=lambda one: (checks[one.record.id], -ranks.get(one.record.sample, 0)))
    titles = AREAS if any(sample.period for sample in samples) else AREAS | {"segments": "Segments"}
    by_area = {area: _in_area(deciding, area) for area in AREAS}
    return [_area(area, titles[area], own, findings) for area, own in by_area.items() if own]


def _in_area(assessments: Sequence[Assessment], area: str) -> list[Assessment]:
    return [assessment for assessment in assessments if assessment.record.area == area]


def _area(area: str, title: str, assessments: Sequence[Assessment], findings: Sequence[Finding]) -> Area:
    """Background that cannot tell does not speak for an area, whose section would not show it."""
    telling = [one for one in assessments if one.concerns or not (one.record.appendix and one.status == "inconclusive")]
    assessments = telling or assessments
    speaking = [assessment for assessment in assessments if not _is_said_already(assessment, assessments, findings)]
    sentences = ["; ".join(_briefs(speaking, 3))]
    overridden = [assessment for assessment in assessments if assessment.record.override]
    sentences += dict.fromkeys(f"{one.record.title} is overridden to {one.status}" for one in overridden)
    checks = {assessment.record.id for assessment in assessments}
    cited = [finding.id for finding in findings if checks & set(finding.checks)]
    if cited:
        noun = "findings" if len(cited) > 1 else "finding"
        sentences.append(f"See {noun} {listing(cited)}")
    return Area(
        id=area,
        title=title,
        status=worst(assessment.status for assessment in assessments),
        brief=capital("; ".join(_briefs(speaking, 2))),
        conclusion=" ".join(sentence(text) for text in sentences if text),
    )


def _is_said_already(assessment: Assessment, in_area: Sequence[Assessment], findings: Sequence[Finding]) -> bool:
    """Whether its rows lie within those that another check of the area reports, as a cell does within its segment."""
    check = assessment.record.id
    leaders = {finding.checks[0] for finding in findings if check in finding.checks}
    others = {other.record.id for other in in_area} - {check}
    return leaders <= others and any(concern.nested for concern in assessment.concerns)


def _briefs(assessments: Sequence[Assessment], most: int) -> list[str]:
    """What is wrong, gravest first, or else the area's leading results. Each check speaks once."""
    several = several_samples(assessments)
    gravest = _gravest_of_each_check(assessments)
    wrong = [assessment for assessment in gravest if needs_finding(assessment.record.status)]
    doubtful = [assessment for assessment in gravest if assessment.record.status == "inconclusive"]
    assessed = [assessment for assessment in gravest if assessment.brief and assessment.record.status != "not_assessed"]
    in_body = [assessment for assessment in assessed if not assessment.record.appendix]
    if wrong:
        chosen = sorted(wrong, key=lambda assessment: -GRAVITY[assessment.record.status])
    elif (
        doubtful
    ):  # an estimate that opens the area, such as Pluto and Tasche's, says more than a test that cannot tell
        chosen = [assessment for assessment in in_body[:1] if assessment.record.status == "info"] + doubtful
    else:
        chosen = (in_body or assessed or gravest[:1])[: max(1, most - 1)]
    texts = []
    for place, assessment in enumerate(chosen):
        said_already = place > 0 and chosen[place - 1].record.sample == assessment.record.sample
        texts.append(_brief(assessment, name_sample=several and not said_already))
    return list(dict.fromkeys(texts))[:most]


def _gravest_of_each_check(assessments: Sequence[Assessment]) -> list[Assessment]:
    """Of equals the last, which is of the sample that decides the verdict."""
    by_check: dict[str, Assessment] = {}
    for assessment in assessments:
        record = assessment.record
        if record.id not in by_check or GRAVITY[record.status] >= GRAVITY[by_check[record.id].record.status]:
            by_check[record.id] = assessment
    return list(by_check.values())


def _brief(assessment: Assessment, name_sample: bool) -> str:
    record = assessment.record
    text = assessment.brief or f"{record.title}: {record.status}"
    if name_sample:
        text = f"in {named(record.sample)}, {text}"
    if record.override:
        text += " (overridden)"
    return text


def conclusion(name: str, samples: Sequence[SampleRecord], assessments: Sequence[Assessment], config: Config) -> str:
    """`samples` are those that decide."""
    status = verdict(assessments)
    computed = verdict(assessments, overridden=False)
    verdicts = {sample.name: verdict(_in_sample(assessments, sample)) for sample in samples}
    telling = [sample for sample in samples if verdicts[sample.name] == status] or samples
    where = " in part of the book" if fails_in_part(assessments) else ""
    what = " the tests" if config.review.opinion else " validation"  # which is then the validator's to decide
    opening = f"{name} {VERBS[status].format(what)}{where}."

    sentences = [_basis(telling, config.words)]
    quoted = _gravest_first(telling, assessments)[0]
    for place, result in enumerate(_leading_results(_in_sample(assessments, quoted))):
        sentences.append(f"in {named(quoted.name)}, {result}" if len(samples) > 1 and not place else result)
    others: dict[Status, list[str]] = {}
    for sample in samples:
        if sample not in telling:
            others.setdefault(verdicts[sample.name], []).append(named(sample.name))
    if others:
        clauses = [f"{VERBS[theirs].format('')} on {listing(names, 3)}" for theirs, names in others.items()]
        sentences.append(f"the model {', and '.join(clauses)}")
    if status != computed:
        sentences.append(f"the verdict depends on an override: without it, the model {VERBS[computed].format('')}")
    if all(map(_lacks_outcomes, samples)):
        sentences.append("this verdict covers stability only, and does not show that the model still predicts well")
    return " ".join([opening, *map(sentence, sentences)])


def _gravest_first(samples: Sequence[SampleRecord], assessments: Sequence[Assessment]) -> list[SampleRecord]:
    return gravest_samples(samples, [assessment.record for assessment in assessments])


def _basis(samples: Sequence[SampleRecord], words: Words) -> str:
    observations = sum(sample.observations for sample in samples)
    size = f"{count(observations)} observations"
    if events := [sample.events for sample in samples if sample.events is not None]:
        size += f" with {plural(sum(events), words.event, words.events)}"
    if unobserved := sum(sample.population_only for sample in samples if _lacks_outcomes(sample)):
        before = f"{size}, and " if observations else ""
        size = f"{before}{count(unobserved)} observations without outcomes"
    if len(samples) == 1 and samples[0].observed_period:
        size += f", dated {samples[0].observed_period}"
    names = listing(named(sample.name) for sample in samples)
    if names == named("validation"):
        return f"the sample has {size}"
    return f"the verdict rests on the {names} {'samples' if len(samples) > 1 else 'sample'}: {size}"


def _in_sample(assessments: Sequence[Assessment], sample: SampleRecord) -> list[Assessment]:
    return [assessment for assessment in assessments if assessment.record.sample == sample.name]


def _leading_results(assessments: Sequence[Assessment]) -> Iterator[str]:
    """A clause on discrimination and one on calibration: from a check that fails, or else from the first.

    Stability has one where it fails, or is all there is.
    """
    judged = [assessment for assessment in assessments if is_judged(assessment.record.status)]
    unstable = any(assessment.record.status == "fail" for assessment in _in_area(judged, "stability"))
    leading_areas = ["discrimination", "calibration"]
    if unstable or not _in_area(assessments, "discrimination"):
        leading_areas.append("stability")
    for area in leading_areas:
        own = _in_area(judged, area)
        failing = [assessment for assessment in own if assessment.record.status == "fail"]
        if own:
            yield from _briefs(failing or own[:1], 1)
