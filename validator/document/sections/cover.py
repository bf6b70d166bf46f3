"""The cover. Each text is cut to its room there, given in ems and lines."""

from collections.abc import Sequence

from validator.document.compose import fact, facts, paragraph
from validator.document.fonts import Fonts, Typeface
from validator.document.manuscript import day
from validator.document.nodes import Block, Blocks, FactList, Heading, LineBreak, Logo, Paragraph, StatusMark, TextSpan
from validator.document.sections.opinion import condition_list, main_conditions, opinion_box
from validator.document.selection import file_name
from validator.results import Opinion, Results
from validator.text import listing, plural

KIND = "Model validation report"
TITLE_ROOM = 16
FACT_ROOM = 36


def cover(results: Results, fonts: Fonts, missing_glyphs: Sequence[str]) -> Blocks:
    model = results.model
    long_title = fonts.bold.lines(model.name, TITLE_ROOM) > 2
    draft = () if results.signed_off else (" ", TextSpan("draft", ("DRAFT",)))
    content: list[Block] = [
        Logo(results.branding.logo, "Logo", low=long_title or bool(missing_glyphs or results.opinion)),
        paragraph(KIND, *draft, style="kind"),
        Heading((fonts.bold.shorten(model.name, TITLE_ROOM, 3),), level=1),
    ]
    if model.purpose:
        content.append(paragraph(fonts.regular.shorten(model.purpose, 34, 2), style="purpose"))

    content += _opinion(results.opinion, results, fonts) if results.opinion else _verdict(results, fonts)
    content.append(_particulars(results, fonts.regular))
    if missing_glyphs:
        content.append(_glyph_notice(missing_glyphs))
    return tuple(content)


def _opinion(opinion: Opinion, results: Results, fonts: Fonts) -> list[Block]:
    box = opinion_box(opinion, results, fonts, room=34)
    conditions = main_conditions(opinion, fonts, room=48, lines=4)
    return [box, *condition_list(conditions)]


def _verdict(results: Results, fonts: Fonts) -> list[Block]:
    label = TextSpan("small", ("Verdict and proposed outcome",))
    outcome = fonts.bold.shorten(results.outcome, 30, 2)
    box = paragraph(label, LineBreak(), StatusMark(results.verdict), f" {outcome}", style="verdict")
    if results.verdict == results.computed_verdict:
        return [box]
    return [box, paragraph("Changed by overrides. The computed verdict is ", StatusMark(results.computed_verdict), ".")]


def _particulars(results: Results, face: Typeface) -> FactList:
    particulars = {
        "Model identifier": results.model.id,
        "Version": results.model.version,
        "Model owner": results.model.owner,
        "Period": results.period,
        "Data": listing(file_name(source, results) for source in results.inputs if source.samples),
        "Prepared by": results.prepared_by,
        "Date": day(results.run.created),
        "Run identifier": results.run.id,
        "Digest": results.digest,
        "State": "Signed off" if results.signed_off else "Draft until signed off",
    }
    return facts(*(fact(label, face.shorten(value, FACT_ROOM)) for label, value in particulars.items()))


def _glyph_notice(missing_glyphs: Sequence[str]) -> Paragraph:
    return paragraph(
        f"No installed font has {plural(len(missing_glyphs), 'character')} of this report, shown by code point "
        f"instead: {listing(missing_glyphs)}. The HTML report and results.json hold the text as given.",
        style="override",
    )
