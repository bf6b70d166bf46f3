"""The verdict of the tests beside the validator's opinion, as the cover, the summary and the sign-off state them."""

from validator.document.compose import cell, grid, paragraph, strong
from validator.document.manuscript import Manuscript, day
from validator.document.nodes import (
    Block,
    DocumentSection,
    GridColumn,
    Inline,
    ItemList,
    LineBreak,
    ListItem,
    Panel,
    Paragraph,
    Preformatted,
    Runs,
    StatusMark,
    TextSpan,
)
from validator.results import GRAVITY, Opinion, PastReview, Results
from validator.text import listing, sentence, styled

USUAL_SCALE = ["Approved", "Approved with conditions", "Not approved"]
COLUMNS = [GridColumn("Role", 26), GridColumn("Name", 27), GridColumn("Date", 16), GridColumn("Signature", 31)]


def validity(opinion: Opinion, today: str) -> str:
    if not opinion.valid_until:
        return ""
    return f"{'Expired on' if opinion.expired(today) else 'Valid until'} {day(opinion.valid_until)}"


def departs(results: Results) -> bool:
    """Whether the opinion goes against the verdict. A rating is in the bank's words, so only its scale can tell."""
    opinion = results.opinion
    if opinion is None:
        return False
    scale = [step.casefold() for step in opinion.scale or USUAL_SCALE]
    if len(scale) < 2 or opinion.rating.casefold() not in scale:
        return False
    is_adverse = scale.index(opinion.rating.casefold()) >= len(scale) / 2
    return results.verdict == ("pass" if is_adverse else "fail")


def earlier_review(results: Results) -> PastReview | None:
    """The last that gave an opinion, which stands until it expires or a review gives another."""
    reviews = results.changes.reviews[:-1] if results.changes else []
    return next((review for review in reversed(reviews) if review.opinion), None)


def earlier_opinion(results: Results) -> str:
    """Whether it still holds, and whether this review's verdict calls it into question."""
    review = earlier_review(results)
    if not (review and review.opinion):
        return ""
    opinion = review.opinion
    told = f"The opinion of the {review.name} review, “{opinion.rating}”,"
    if results.opinion:
        return f"{told} is replaced by this review’s."
    if opinion.expired(results.run.created):
        return f"{told} expired on {day(opinion.valid_until)}. No opinion is in force."
    told += f" is in force until {day(opinion.valid_until)}." if opinion.valid_until else " is still in force."
    if GRAVITY[results.verdict] > GRAVITY[review.verdict]:
        was = styled(review.verdict, "status").lower()
        return f"{told} The verdict then was “{was}” and is now worse, so the validator should reconsider it."
    if results.verdict == "fail":
        return f"{told} The model still fails the tests, so the validator should confirm or change it."
    return f"{told} This review does not change it."


def verdict_box(results: Results) -> Paragraph:
    """The opinion leads where there is one. The verdict without overrides is always there."""
    verdict: list[Inline] = [StatusMark(results.verdict), f" {results.outcome}"]
    below: list[list[Inline]] = []
    if opinion := results.opinion:
        label = " · ".join(filter(None, ["Validator’s opinion", validity(opinion, results.run.created)]))
        opening = strong("This departs from the verdict of the tests:") if departs(results) else "The tests alone give:"
        main: list[Inline] = [opinion.rating]
        below.append([opening, " ", *verdict])
    else:
        label, main = "Verdict of the tests, and proposed outcome", verdict
    if results.verdict != results.computed_verdict:
        below.append(["Overrides changed the verdict from ", StatusMark(results.computed_verdict)])
    if not opinion and (standing := earlier_opinion(results)):
        below.append([standing])
    further = [run for line in below for run in (LineBreak(), TextSpan("small", tuple(line)))]
    return paragraph(TextSpan("small", (label,)), LineBreak(), *main, *further, style="verdict")


def condition_list(results: Results) -> list[Block]:
    """Those of this review's opinion, or else of the one in force."""
    opinion, title = results.opinion, "Conditions"
    earlier = earlier_review(results)
    if not opinion and earlier and earlier.opinion and not earlier.opinion.expired(results.run.created):
        opinion, title = earlier.opinion, "Conditions of that opinion (this review does not test whether they are met)"
    if not (opinion and opinion.conditions):
        return []
    items = tuple(ListItem((sentence(condition),)) for condition in opinion.conditions)
    return [paragraph(strong(title), style="introduction"), ItemList(items, start=1)]


def sign_off_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    state = "The report is signed off." if results.signed_off else "Until they do, the report is a draft."
    rows = [(cell(person.role), cell(person.name), cell(person.date), cell()) for person in results.signatories]
    proposal = paragraph(*_proposal(manuscript), f" The decision rests with those who sign. {state}")
    content: list[Block] = [proposal] if results.system else [proposal, grid(COLUMNS, rows)]
    content += [
        paragraph(strong(f"Comment of {person.name} ({person.role}). "), person.comment)
        for person in results.signatories
        if person.comment
    ]
    if results.system:
        told = f"This model is a part of {results.system}, and is signed off with it. That sign-off covers the digest "
        content.append(paragraph(told, strong(results.digest), "."))
    elif results.digest:
        told = "A sign-off covers only these results, which have the digest (checksum) "
        content.append(paragraph(told, strong(results.digest), "."))
    content += [paragraph(remark, style="override") for remark in results.sign_off_remarks]
    if results.sign_off_lines:
        told = "To record a sign-off, fill in these lines under review.sign_off in the config:"
        lines = Preformatted("\n".join(results.sign_off_lines))
        content.append(Panel("screen", (paragraph(told, style="introduction"), lines)))
    return manuscript.section("sign-off", content)


def _proposal(manuscript: Manuscript) -> Runs:
    """What is to be signed: the validator's opinion, or else the outcome that the tests propose."""
    results, opinion = manuscript.results, manuscript.results.opinion
    if opinion is None:
        return "The tests propose: ", strong(sentence(results.outcome)), f" {earlier_opinion(results)}".rstrip()
    runs: list[Inline] = ["The validator’s opinion: ", strong(sentence(opinion.rating))]
    if until := validity(opinion, results.run.created):
        runs.append(f" {until}.")
    if opinion.conditions:
        runs += [" It is subject to the conditions in ", manuscript.see(next(iter(manuscript.outline))), "."]
    if departs(results):
        runs.append(f" It departs from the verdict of the tests, which is “{results.verdict}”.")
    if opinion.scale:
        runs.append(f" The rating scale, from best to worst, is {listing((f'“{one}”' for one in opinion.scale), 20)}.")
    return tuple(runs)
