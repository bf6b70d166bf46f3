"""The sign-off."""

from validator.document.compose import cell, grid, paragraph, strong
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, GridColumn, Inline, Panel, Preformatted, Runs
from validator.document.sections.opinion import departs, earlier_opinion, validity
from validator.text import listing, sentence

COLUMNS = [GridColumn("Role", 26), GridColumn("Name", 27), GridColumn("Date", 16), GridColumn("Signature", 31)]


def sign_off_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    state = "The report is signed off." if results.signed_off else "Until they do, the report is a draft."
    rows = [(cell(person.role), cell(person.name), cell(person.date), cell()) for person in results.signatories]
    proposal = paragraph(*_proposal(manuscript), f" The decision rests with those who sign. {state}")
    content: list[Block] = [proposal, grid(COLUMNS, rows)]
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
        told = "To sign this result off, complete under review.sign_off in the config:"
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
        runs.append(f" It departs from the verdict of the tests, which is {results.verdict}.")
    if opinion.scale:
        runs.append(f" The rating scale, from best to worst, is {listing((f'“{one}”' for one in opinion.scale), 20)}.")
    return tuple(runs)
