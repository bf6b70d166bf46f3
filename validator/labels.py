"""The config's `labels`, which stand for columns and samples in the documents.

Nothing is searched for, as a column may be called `rate`. Whoever writes a text marks each name in it with
`text.named`. The marks come off before the results are stored, and `named_texts` keeps where they were.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from validator.results import Finding, Record, Results
from validator.text import name_pieces, named, size_segment

Worded = TypeVar("Worded", Results, Finding)
Rewrite = Callable[[str, str], str]  # from a text's path, such as "checks.3.summary", and the text

SAMPLE_FIELDS = ("sample", "samples")  # these hold samples' names alone, which need no mark
AS_TYPED = ("config", "thresholds", "narrative", "named_texts")


def without_marks(record: Worded, keep_places: bool) -> Worded:
    """A finding keeps the places of its own names, since it may be carried into a later review."""
    named_texts = {}

    def unmark(path: str, text: str) -> str:
        pieces = name_pieces(text)
        if keep_places and len(pieces) > 1:
            named_texts[path] = pieces
        return "".join(pieces)

    plain = _rewritten(record, unmark, lambda finding: without_marks(finding, keep_places))
    return plain.model_copy(update={"named_texts": record.named_texts | named_texts})


def marked(record: Worded, field: str) -> str:
    """A field's text with its marks on again, to be quoted in another."""
    text: str = getattr(record, field)
    pieces = record.named_texts.get(field, [])
    again = "".join(named(piece) if place % 2 else piece for place, piece in enumerate(pieces))
    return text.replace("".join(pieces), again, 1)


def with_labels(results: Results) -> Results:
    """The results as the documents show them."""
    labels = results.config.get("labels")
    if not labels:
        return results
    if (exposure := results.config.get("exposure", "")) in labels:
        labels = {size_segment(exposure): size_segment(labels[exposure])} | labels
    samples = [sample.model_copy(update={"name": labels.get(sample.name, sample.name)}) for sample in results.samples]
    return _labelled(results, labels).model_copy(update={"samples": samples})


def _labelled(record: Worded, labels: Mapping[str, str]) -> Worded:
    def relabel(path: str, text: str) -> str:
        if _holds_a_sample(path):
            return labels.get(text, text)
        pieces = record.named_texts.get(path)
        if pieces is None:
            return text
        shown = [labels.get(piece, piece) if place % 2 else piece for place, piece in enumerate(pieces)]
        return text.replace("".join(pieces), "".join(shown), 1)  # the text may since have been added to, or reworded

    return _rewritten(record, relabel, lambda finding: _labelled(finding, labels))


def _holds_a_sample(path: str) -> bool:
    steps = [step for step in path.split(".") if not step.isdigit()]
    return steps[-1] in SAMPLE_FIELDS and not {"tables", "values"} & set(steps)


def _rewritten(record: Worded, rewrite: Rewrite, of_finding: Callable[[Finding], Finding]) -> Worded:
    """A copy with each text rewritten, and each finding inside it handed to `of_finding`."""

    def walk(node: Any, path: str) -> Any:
        if isinstance(node, str):
            return rewrite(path, node)
        if isinstance(node, Finding):
            return of_finding(node)
        if isinstance(node, Record):
            return node.model_copy(update=walk(vars(node), path))
        if isinstance(node, dict):
            return {key: walk(value, f"{path}.{key}") for key, value in node.items()}
        if isinstance(node, list) and node and not isinstance(node[0], float):  # a chart's figures hold no text
            return [walk(item, f"{path}.{place}") for place, item in enumerate(node)]
        return node

    return record.model_copy(update={key: walk(value, key) for key, value in record if key not in AS_TYPED})
