"""What the review covers, how its columns were read, and what limits its conclusion."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from validator.checks import catalogue
from validator.checks.needs import regression_decides
from validator.checks.rule import is_judged
from validator.config.model import Challenger, Config
from validator.config.roles import wanted_columns
from validator.config.score import ESTIMATES, Score
from validator.config.target import Target
from validator.errors import Undefined
from validator.outcomes.decoding import OPEN_WINDOW
from validator.outcomes.kinds import kind_of
from validator.results import Omission
from validator.review.gate import AMOUNTS_WITHHELD
from validator.review.overrides import place_in_words, place_of_entry
from validator.review.runner import Assessment
from validator.summaries.evidence import Evidence, SampleSummaries
from validator.summaries.exposure.weights import doubt_about_weights
from validator.text import listing, named, number, plural

MOST_ALIKE = 2  # limitations from one check
KINDS = {
    "probability": "a probability",
    "percent": "a probability in per cent",
    "log_odds": "log-odds",
    "points": "points",
    "rank": "a ranking",
}
UNKNOWN_WORKOUTS = (
    "The data does not say which workouts are still open, so every realised LGD is taken as final. "
    "Cures close first: if open workouts are included or were left out, recent losses may be understated."
)
UNKNOWN_RECOVERIES = (
    "Every loss is taken as final. If recoveries are still open and their losses to come are not included, the "
    "provision looks more adequate than it is."
)
REPLICATED = (
    "The scores were recomputed from the model, using the inputs in the data. "
    "How those inputs are derived, and the model's design and use, are not reviewed here."
)


def period(samples: Sequence[SampleSummaries]) -> str:
    return span(period for sample in samples for period in sample.totals.periods)


def span(dated: Iterable[str]) -> str:
    """From the earliest period to the latest. Empty where there are no dates."""
    periods = sorted(set(dated))
    if len(periods) > 1:
        return f"{periods[0]} to {periods[-1]}"
    return periods[0] if periods else ""


def _score(score: Score) -> str:
    source = f"the column “{named(score.column)}”" if score.column else "the output of the supplied model"
    if isinstance(score, Challenger) and score.file:
        source = f"the output of {named(score.column)}"
    if score.kind in ESTIMATES:
        text = source + (", in per cent" if score.percent else "")
    else:
        text = f"{source}, read as {KINDS[score.kind]} where higher is {score.higher}"
    if scaling := score.scaling:
        odds = f"{number(scaling.base_odds)} to 1 at {number(scaling.base_score)} points"
        text += f", with odds of {odds}, doubling every {number(scaling.pdo)}"
    if score.missing and not getattr(score, "file", None):
        codes = listing(f"{code:.15g}" for code in score.missing)
        text += f", with {codes} standing for no score"
    return text


def _windows(target: Target, evidence: Evidence) -> Iterator[str]:
    if target.last_closed_day:
        yield (
            f"The outcome window is {plural(target.window or 0, 'month')}, with outcomes known up to {target.as_of}. "
            f"Rows dated after {target.last_closed_day} have no complete outcome yet, and are used only for stability"
            + (" and early defaults." if target.defaulted else ".")
        )
    for sample in evidence.samples:
        if sample.open_since:
            yield f"In {named(sample.name)}, blank outcomes from {sample.open_since} on are treated as not yet known."


def without_outcomes(config: Config, evidence: Evidence) -> Iterator[Omission]:
    """One line for all the checks that need outcomes."""
    samples = [sample.name for sample in evidence.samples if not sample.has_outcomes]
    if not samples:
        return
    what = "All tests that need outcomes, such as discrimination and calibration"
    if len(samples) < len(evidence.samples):
        what += f", on {listing(map(named, samples))}"
    reason = "A monitoring sample has no outcomes." if config.target else "No target is given."
    if any(map(config.reads_outcomes, samples)):
        reason = "The outcomes are not yet known."
    checks = [check.id for check in catalogue().values() if check.outcomes and check.serves(config.model.type)]
    yield Omission(what=what, reason=reason, checks=checks)


def scope(config: Config, evidence: Evidence) -> Iterator[str]:
    if config.target:
        yield from kind_of(config).describe(config.target, config.words)
        yield from _windows(config.target, evidence)
    if config.score:
        name = config.words.probability if config.score.kind in ESTIMATES else "score"
        yield f"The {name} is {_score(config.score.tested)}."
        if config.best_estimate:
            yield (
                "It is the best estimate, to which all figures and cut-offs refer unless they say final. "
                f"The final estimate, with its margin, is the column “{named(config.score.column)}”."
            )
    else:
        rows = named(evidence.reference.name) if len(evidence.samples) > 1 else "the same rows"
        yield f"No score is given, so the model validated is a logistic regression fitted on {rows}."
    yield from (f"A challenger is {_score(challenger)}." for challenger in config.challenger)
    if weight := config.weight:
        yield f"Rows carry {weight.kind} weights from the column “{named(weight.column)}”, and counts are weighted."
    if config.exposure:
        yield (
            f"Exposure is the column “{named(config.exposure)}”. "
            "The largest loans, which together hold half of it, are tested as a segment."
        )
    if config.conservative:
        yield f"The {config.words.probability} is meant to be conservative, so overstated risk is only a warning."
    if (least := config.privacy.least_rows) > 1:
        people = "borrowers" if config.id else "rows"
        yield f"For privacy, groups of fewer than {least} {people} are merged or suppressed, but still tested."
        yield from _larger_groups(evidence)
    if len(evidence.samples) > 1:
        yield _basis_of_verdict(config, evidence)


def _larger_groups(evidence: Evidence) -> Iterator[str]:
    joined: list[str] = []
    for sample in evidence.samples:
        with suppress(LookupError, Undefined):  # no check has divided its rows
            joined += sample.published_levels.joined_though_large()
    if names := listing(dict.fromkeys(f"“{name}”" for name in joined), 6):
        yield (
            f"Some larger grades or periods are also merged: {names}. Shown separately, they would reveal "
            "one dominant borrower, or the few borrowers by whom they differ from another published group."
        )


def _of_overlapping_samples(evidence: Evidence) -> Iterator[str]:
    """Those that have had to give up even their deciles."""
    for sample in evidence.samples:
        with suppress(LookupError, Undefined):  # no check has cut its scores
            if sample.gives_way_to and len(sample.cuts.risks) < min(10, sample.cuts.scores.distinct()):
                others = listing(map(named, sorted(frozenset().union(*sample.gives_way_to))), 4)
                yield (
                    f"The sample {named(sample.name)} shares rows with {others}. Its groups and cut-offs are "
                    "coarser than usual, so that subtraction cannot reveal the rows that differ. This can hide a fault."
                )


def _basis_of_verdict(config: Config, evidence: Evidence) -> str:
    names = [named(sample.name) for sample in evidence.samples if sample.decides]
    basis = f"the {listing(names)} {'samples' if names[1:] else 'sample'}"
    if config.features and config.regression.selection != "none" and regression_decides(config):
        basis += " and on the model diagnostics"
    text = f"The verdict rests on {basis}." + (" The sample with the worst result decides." if names[1:] else "")
    if evidence.reference.development:
        text += f" Results on the {named(evidence.reference.name)} sample are shown for comparison only."
    return text


def limitations(config: Config, evidence: Evidence, assessments: Sequence[Assessment]) -> Iterator[str]:
    deciding = [assessment for assessment in assessments if assessment.record.decides]
    if doubts := [sample[doubt_about_weights] for sample in evidence.samples if sample[doubt_about_weights]]:
        yield doubts[-1]
    unobserved = [named(sample.name) for sample in evidence.samples if sample.decides and not sample.has_outcomes]
    if unobserved:
        yield (
            f"Without outcomes, the results on {listing(unobserved)} show only whether the population has moved. "
            "A model can stop ranking, or misjudge the level of risk, while its scores stay stable."
        )
    elif evidence.reference.development and len(evidence.samples) == 1:
        yield (
            "The verdict rests on the data that the model was built on. In-sample results are optimistic, and say "
            "nothing about calibration. Confirm them on an out-of-time or holdout sample."
        )
    else:
        yield from _not_out_of_time(evidence)
    for sample in evidence.samples:
        if sample.decides and sample.has_outcomes and OPEN_WINDOW in sample.excluded:
            rows = plural(sample.excluded[OPEN_WINDOW].rows, "row")
            tested = f"stability and early {config.words.events} are" if config.dates_defaults else "stability is"
            latest = f"The latest {rows} of the {named(sample.name)} sample"
            yield f"{latest} have no outcome yet, so only their {tested} tested."
    if any(sample.withholds_amounts for sample in evidence.samples):
        yield AMOUNTS_WITHHELD
    yield from _of_overlapping_samples(evidence)
    yield from dict.fromkeys(_of_checks(deciding))
    if config.model_type.has_workouts and config.target and not config.target.open:
        yield UNKNOWN_WORKOUTS
    if config.model_type.outcome == "provision":
        yield UNKNOWN_RECOVERIES
    if config.skip:
        them = "them" if len(config.skip) > 1 else "it"
        titles = listing((f"“{catalogue()[name].worded(config).title}”" for name in config.skip), 8)
        yield f"The validator switched off {titles}, and the verdict takes no account of {them}."
    yield from _not_assessed(deciding)
    if evidence.development is None:
        yield _without_development(evidence, deciding)
    if not (config.review.conceptual_soundness or config.review.sections):
        tests = "tests of outcomes" if any(sample.has_outcomes for sample in evidence.samples) else "tests"
        unreviewed = f"These are statistical {tests}. The model's design, implementation and use are not reviewed here."
        yield REPLICATED if any(map(_compares_scores, deciding)) else unreviewed


def _not_out_of_time(evidence: Evidence) -> Iterator[str]:
    """Only dates can show that the model was tested on a period on which it was not built."""
    tested = {period for sample in evidence.samples if sample.decides for period in sample.totals.observed_periods}
    built_on = set(evidence.development.totals.periods) if evidence.development else set()
    if evidence.development and not (tested and built_on):
        yield (
            "Without dates, the samples may be a random split. They would then be bound to look stable, and "
            "performance in a later period would be untested."
        )
    elif not tested:
        yield "Without dates, it is not known whether the model was tested on a later period than it was built on."
    elif tested <= built_on:
        yield (
            "There is no out-of-time test: the model is tested on the periods on which it was built, so its "
            "stability and performance in a later period are untested."
        )


def _without_development(evidence: Evidence, assessments: Sequence[Assessment]) -> str:
    text = "With no development sample, drift in the population and its inputs is not tested."
    if any(assessment.record.id == "psi" for assessment in assessments):
        text = "With no development sample, drift is measured against earlier data in this review."
    if any(sample.has_outcomes for sample in evidence.samples):
        text += " The tests assume that the model was not built on this data. If it was, the results are optimistic."
    return text


def _compares_scores(assessment: Assessment) -> bool:
    return assessment.record.id == "replication" and is_judged(assessment.record.status)


def _of_checks(assessments: Sequence[Assessment]) -> Iterator[str]:
    """The checks' own limitations. Where one has a word on many samples, the last speaks for them all."""
    by_check: dict[str, dict[str, str]] = {}
    for assessment in assessments:
        if assessment.limitation:
            by_check.setdefault(assessment.record.id, {})[assessment.record.sample] = assessment.limitation
    for by_sample in by_check.values():
        if len(set(by_sample.values())) <= MOST_ALIKE:
            yield from by_sample.values()
        else:
            *others, last = by_sample
            yield f"{by_sample[last]} The same applies to {listing(map(named, others))}."


def _not_assessed(assessments: Sequence[Assessment]) -> Iterator[str]:
    """A sentence for each reason, naming the checks that it stopped."""
    titles_by_reason: dict[str, list[str]] = {}
    for assessment in assessments:
        if assessment.record.status == "not_assessed" and assessment.brief:
            titles_by_reason.setdefault(assessment.brief, []).append(assessment.record.title)
    for reason, titles in titles_by_reason.items():
        yield f"{listing(dict.fromkeys(f'“{title}”' for title in titles), 4)} could not be assessed, because {reason}."


def unused(config: Config, assessments: Sequence[Assessment]) -> Iterator[Omission]:
    """Labels, an annex and overrides with nothing to attach to, which must not vanish unremarked."""
    for name in sorted(config.labels.keys() - config.samples.keys() - wanted_columns(config, config.samples).keys()):
        yield Omission(what=f"Label of {name}", reason="Not applied: the config names no such column or sample.")
    if config.report.annex and config.model.type not in ("pd", "lgd", "ccf"):
        yield Omission(what="The ECB's annex", reason="It is for a one-year PD, an LGD or a CCF.")
    applied = [entry for assessment in assessments for entry in assessment.overrides]
    for override in config.review.overrides:
        if override not in applied:
            part = place_in_words(place_of_entry(override))
            yield Omission(
                what=f"Override of {override.check}" + (f" for {part}" if part else ""),
                reason="Not applied: it would change no result that counts toward the verdict.",
            )
