"""The cover, whose facts are also the fields of a Word template."""

from collections.abc import Callable, Sequence

from validator.document.compose import fact, facts, paragraph
from validator.document.manuscript import day
from validator.document.nodes import Block, Blocks, Heading, Logo, Paragraph, TextSpan
from validator.document.sections.opinion import verdict_box
from validator.document.selection import file_name
from validator.results import Results
from validator.text import listing, plural, styled

KIND = "Model validation report"
# By the name of its field in a Word template. Those with a label make the cover's list.
FACTS: dict[str, tuple[str, Callable[[Results], str]]] = {
    "model.name": ("", lambda results: results.model.name),
    "model.purpose": ("", lambda results: results.model.purpose),
    "verdict": ("", lambda results: styled(results.verdict, "status")),
    "computed_verdict": ("", lambda results: styled(results.computed_verdict, "status")),
    "outcome": ("", lambda results: results.outcome),
    "opinion": ("", lambda results: results.opinion.rating if results.opinion else ""),
    "conditions": ("", lambda results: "; ".join(results.opinion.conditions) if results.opinion else ""),
    "valid_until": ("", lambda results: _day(results.opinion.valid_until) if results.opinion else ""),
    "classification": ("", lambda results: results.branding.classification),
    "model.id": ("Model identifier", lambda results: results.model.id),
    "model.version": ("Version", lambda results: results.model.version),
    "model.tier": ("Tier", lambda results: results.model.tier),
    "model.owner": ("Model owner", lambda results: results.model.owner),
    "period": ("Period", lambda results: results.period),
    "data": ("Data", lambda results: listing(file_name(one, results) for one in results.inputs if one.samples)),
    "prepared_by": ("Prepared by", lambda results: results.prepared_by),
    "date": ("Date", lambda results: day(results.run.created)),
    "model.next_review": ("Next review", lambda results: _day(results.model.next_review)),
    "run.id": ("Run identifier", lambda results: results.run.id),
    "digest": ("Results digest", lambda results: results.digest),
    "state": ("State", lambda results: "Signed off" if results.signed_off else "Draft until signed off"),
}


def cover(results: Results, missing_glyphs: Sequence[str]) -> Blocks:
    model = results.model
    draft = () if results.signed_off else (" ", TextSpan("draft", ("DRAFT",)))
    content: list[Block] = [
        Logo(results.branding.logo),
        paragraph(KIND, *draft, style="kind"),
        Heading((model.name,), level=1),
    ]
    if model.purpose:
        content.append(paragraph(model.purpose, style="purpose"))
    particulars = (fact(label, read(results)) for label, read in FACTS.values() if label)
    content += [verdict_box(results), facts(*particulars)]
    if missing_glyphs:
        content.append(_glyph_notice(missing_glyphs))
    return tuple(content)


def _day(iso: str | None) -> str:
    return day(iso) if iso else ""


def _glyph_notice(missing_glyphs: Sequence[str]) -> Paragraph:
    return paragraph(
        f"No installed font has {plural(len(missing_glyphs), 'character')} of this report, shown by code point "
        f"instead: {listing(missing_glyphs)}. The HTML report and results.json hold the text as given.",
        style="override",
    )
