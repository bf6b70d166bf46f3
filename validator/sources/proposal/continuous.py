"""Recognises a file of realised and estimated LGDs, CCFs or amounts."""

from collections.abc import Sequence
from dataclasses import dataclass

from validator.sources.proposal.columns import ColumnPreview, has_word
from validator.sources.proposal.quoting import yaml_text
from validator.sources.proposal.target import propose_target

REALISED = "reali[sz]ed|actual|observed|obs|true|workout"
ESTIMATED = "estimated?|est|predicted|prediction|pred|forecast|expected|model(l?ed)?|fitted|hat|assigned"
TYPE_NAMES = {"lgd": "lgd|loss given default|loss rate|severity", "ccf": "ccf|conversion|leq", "amount": "ead|amount"}
ANY_TYPE = "|".join(TYPE_NAMES.values())


@dataclass(frozen=True)
class ProposedEstimate:
    model_type: str
    realised: ColumnPreview
    estimated: ColumnPreview

    def lines(self) -> list[str]:
        def setting(column: ColumnPreview) -> str:
            in_percent = self.model_type != "amount" and not _is_rate(column)
            return f"{{column: {yaml_text(column.name)}, percent: true}}" if in_percent else yaml_text(column.name)

        return [
            f"target: {setting(self.realised)}  # CONFIRM: this is the realised value. It is not floored or capped",
            f"score: {setting(self.estimated)}  # CONFIRM: this is the model's estimate of it",
        ]


def propose_estimate(columns: Sequence[ColumnPreview], file_name: str) -> ProposedEstimate | None:
    """The pair must be named as one, as `realised_lgd` and `lgd` are, or `actual` and `predicted`."""
    numeric = [column for column in columns if column.numbers is not None and not column.named("id")]
    has_flag = bool(propose_target(columns).columns)
    if has_flag and any(has_word(column.name, "pd") for column in numeric):
        return None  # it is a PD model's file, whatever else it holds
    for model_type, names in TYPE_NAMES.items():
        if pair := _pair([column for column in numeric if has_word(column.name, names)]):
            return ProposedEstimate(model_type, *pair)
    unnamed = [column for column in numeric if not has_word(column.name, ANY_TYPE)]
    marked = [column for column in unnamed if has_word(column.name, f"{REALISED}|{ESTIMATED}")]
    pair = _pair(marked) or _pair([*marked, *(column for column in numeric if has_word(column.name, "lgd|ccf"))])
    pair = pair or _beside_a_score(numeric)
    if pair is None or has_flag:
        return None
    hints = " ".join([file_name, *(column.name for column in pair)])
    hinted = next((model_type for model_type, names in TYPE_NAMES.items() if has_word(hints, names)), None)
    return ProposedEstimate(hinted or ("lgd" if _is_rate(pair[1]) else "amount"), *pair)


def _pair(columns: Sequence[ColumnPreview]) -> tuple[ColumnPreview, ColumnPreview] | None:
    """One of the two may go unmarked. An outcome with two values is a default flag, and no realised value."""
    realised = [column for column in columns if has_word(column.name, REALISED)]
    estimated = [
        column for column in columns if has_word(column.name, ESTIMATED) and not has_word(column.name, REALISED)
    ]
    unmarked = [column for column in columns if not has_word(column.name, f"{REALISED}|{ESTIMATED}")]
    if not (realised or estimated):
        return None
    realised, estimated = realised or unmarked, estimated or unmarked
    if not (realised and estimated):
        return None
    plainest = min(realised, key=lambda column: len(column.name)), min(estimated, key=lambda column: len(column.name))
    return plainest if len(plainest[0].values) > 2 else None


def _beside_a_score(columns: Sequence[ColumnPreview]) -> tuple[ColumnPreview, ColumnPreview] | None:
    """Such as `lgd` and `score`."""
    realised = [column for column in columns if has_word(column.name, "lgd|ccf") and len(column.values) > 2]
    scores = [column for column in columns if has_word(column.name, "score") and column.is_probability]
    return (realised[0], scores[0]) if realised and scores and realised[0] is not scores[0] else None


def _is_rate(column: ColumnPreview) -> bool:
    assert column.numbers is not None
    return 2 * int(column.numbers.is_between(-2, 2).sum()) > len(column.numbers)
