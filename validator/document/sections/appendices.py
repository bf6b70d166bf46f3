"""The last appendices: the methods, and what it takes to repeat the run."""

from validator.document.compose import fact, facts, paragraph, quiet, strong
from validator.document.manuscript import Manuscript
from validator.document.nodes import (
    Block,
    DocumentSection,
    Heading,
    LineBreak,
    TextSpan,
)
from validator.results import InputRecord
from validator.text import listing, plural, sentence

LONG_RULE = 130  # characters: about a line
WHAT_A_HASH_PROVES = paragraph(
    "A matching hash shows that a file is, byte for byte, the one that this run read or wrote. It does not show that "
    "the data is complete or correct, who made it, or when. Anyone who can change a file can also change the hash "
    "recorded beside it, so keep a copy of manifest.json elsewhere, or sign the PDF. ",
    TextSpan("code", ("validator verify",)),
    " compares a pack with its manifest, and with ",
    TextSpan("code", ("--rerun",)),
    " recomputes the figures from the data. results.json holds every figure at full precision, with the thresholds "
    "and the resolved config.",
    style="small",
)


def methods(manuscript: Manuscript) -> DocumentSection:
    content: list[Block] = []
    first_with: dict[str, str] = {}  # each rule's first check
    for method in manuscript.results.methods:
        first = first_with.setdefault(method.rule, method.title)
        is_repeated = first != method.title and len(method.rule) > LONG_RULE
        words = f"The rule is the same as for “{first}”." if is_repeated else method.rule
        rule = (LineBreak(), quiet(words)) if words else ()
        content.append(paragraph(strong(sentence(method.title)), f" {method.method}", *rule, style="small"))
    return manuscript.section("methods", content)


def reproducibility(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    versions = [f"{name}\N{NO-BREAK SPACE}{version}" for name, version in results.run.versions.items()]
    content: list[Block] = [
        facts(
            fact("Model", results.model.name),
            fact("Run identifier", results.run.id),
            fact("Created (UTC)", results.run.created),
            fact("Engine", results.run.engine),
            fact("Policy", results.policy),
            fact("Checks switched off", ", ".join(results.skipped) or "None"),
            fact("Software", ", ".join(versions)),
        )
    ]
    for source in results.inputs:
        content += _input(source)
    content += [Heading(("What a hash proves",)), WHAT_A_HASH_PROVES]
    return manuscript.section("reproducibility", content)


def _input(source: InputRecord) -> list[Block]:
    particulars = facts(
        fact("Samples", listing(source.samples, 12)),
        fact("Format", source.format),
        fact("Size", plural(source.size, "byte") if source.size else None),
        fact("Query", source.query),
        fact("Identified by", source.identified_by),
        fact("SHA-256", source.sha256),
    )
    return [Heading((f"Input: {source.name}",)), particulars]
