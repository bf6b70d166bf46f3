"""The verdict, and the sentences that state it for the whole review and for each area."""

from collections import Counter
from collections.abc import Iterable, Sequence

from validator.checks.shared.level import RANK, broken, worst
from validator.config.target import Words
from validator.results import AREAS, Area, Finding, SampleRecord, Status
from validator.review.runner import Assessment, several_samples
from validator.text import capital, count, listing, plural, sentence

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
VERBS: dict[Status, str] = {
    "pass": "passes",
    "warn": "passes with warnings",
    "fail": "fails",
    "not_assessed": "could not be judged",
}


def verdict(outcomes: Iterable[Assessment], overridden: bool = True) -> Status:
    """The worst deciding status. A crashed check rules out a clean pass, and sound data alone earns none."""
    statuses = [(o.record.area, o.status if overridden else o.record.status) for o in outcomes if o.record.decides]
    telling = [status for area, status in statuses if status != "info" and (area, status) != ("data", "pass")]
    return worst("warn" if status == "error" else status for status in telling)


def outcome(status: Status, samples: Sequence[SampleRecord]) -> str:
    """What the tool proposes, given the samples that decide."""
    return (OUTCOMES | IN_SAMPLE if samples[0].role == "development" else OUTCOMES)[status]


def _tally(outcomes: Sequence[Assessment]) -> str:
    """As computed: 'All 4 rules are met', or 'Of 5 rules, 3 pass, 1 warns and 1 fails'."""
    counts = Counter(outcome.record.status for outcome in outcomes)
    verbs: dict[Status, str] = {"pass": "passes", "warn": "warns", "fail": "fails"}
    total = sum(counts[status] for status in verbs)
    if total < 2:
        return ""
    if total in (counts["pass"], counts["fail"]):
        return f"{'Both' if total == 2 else f'All {total}'} rules {'are met' if counts['pass'] else 'fail'}"
    parts = [
        f"{counts[status]} {verb if counts[status] == 1 else status}"
        for status, verb in verbs.items()
        if counts[status]
    ]
    return f"Of {total} rules, {listing(parts)}"


def _briefs(outcomes: Sequence[Assessment], most: int) -> list[str]:
    """What is wrong, gravest first, or else the area's leading results."""
    several = several_samples(outcomes)
    wrong = [o for o in outcomes if broken(o.record.status) or o.record.status == "error"]
    wrong.sort(key=lambda o: -RANK[o.record.status])
    assessed = [o for o in outcomes if o.brief and o.record.status != "not_assessed"]
    if several and not wrong and assessed:  # the leading check, in each sample
        assessed, most = [o for o in assessed if o.record.id == assessed[0].record.id], most + 1
    chosen = wrong or assessed[: max(1, most - 1)] or outcomes[:1]
    texts = [
        (f"in {o.record.sample}, " if several else "") + (o.brief or f"{o.record.title}: {o.record.status}")
        for o in chosen
    ]
    texts = [f"{text} (overridden)" if o.record.override else text for text, o in zip(texts, chosen, strict=True)]
    return list(dict.fromkeys(texts))[:most]


def areas(outcomes: Sequence[Assessment], findings: Sequence[Finding]) -> list[Area]:
    found = []
    for area, title in AREAS.items():
        if not (own := [o for o in outcomes if o.record.area == area and o.record.decides]):
            continue
        checks = {o.record.id for o in own}
        cited = [finding.id for finding in findings if checks & set(finding.checks)]
        sentences = ["; ".join(_briefs(own, 3)), _tally(own)]
        sentences += [f"{o.record.title} is overridden to {o.status}" for o in own if o.record.override]
        if cited:
            sentences.append(f"See {'findings' if len(cited) > 1 else 'finding'} {listing(cited)}")
        brief = capital("; ".join(_briefs(own, 2)))
        conclusion = " ".join(sentence(text) for text in sentences if text)
        found.append(
            Area(id=area, title=title, status=worst(o.status for o in own), brief=brief, conclusion=conclusion)
        )
    return found


def conclusion(
    name: str,
    samples: Sequence[SampleRecord],
    outcomes: Sequence[Assessment],
    findings: Sequence[Finding],
    words: Words,
) -> str:
    """`samples` are those that decide."""
    status, computed = verdict(outcomes), verdict(outcomes, overridden=False)
    by_sample = {sample.name: [o for o in outcomes if o.record.sample == sample.name] for sample in samples}
    telling = [sample for sample in samples if verdict(by_sample[sample.name]) == status] or samples
    n = sum(sample.observations for sample in telling)
    events = sum(sample.events for sample in telling)
    data = f"{count(n)} observations with {plural(events, words.event, words.events)}"
    named = listing(sample.name for sample in telling)
    sentences = [f"{name} {VERBS[status]} on {data if named == 'validation' else f'{named}: {data}'}"]
    if others := [f"{VERBS[verdict(by_sample[s.name])]} on {s.name}" for s in samples if s not in telling]:
        sentences.append(f"it {listing(others, 3)}")
    if status != computed:
        sentences.append(f"that rests on an override: as computed, it {VERBS[computed]}")
    first = [o for o in by_sample[telling[0].name] if o.record.status in ("pass", "warn", "fail")]
    main = [own for area in ("discrimination", "calibration") if (own := [o for o in first if o.record.area == area])]
    if leading := [
        brief for own in main for brief in _briefs([o for o in own if o.record.status == "fail"] or own[:1], 1)
    ]:
        sentences.append((f"in {telling[0].name}, " if len(samples) > 1 else "") + ", and ".join(leading))
    if not findings:
        sentences.append("No rule that could be applied is broken")
    elif len(findings) == 1:
        sentences.append(f"There is one finding, of {findings[0].severity} severity: “{findings[0].title}”")
    else:
        opening = "There are two findings" if len(findings) == 2 else f"The first two of {len(findings)} findings"
        sentences.append(f"{opening}: {listing(f'“{finding.title}” ({finding.severity})' for finding in findings[:2])}")
    return " ".join([sentences[0] + ".", *map(sentence, sentences[1:])])
