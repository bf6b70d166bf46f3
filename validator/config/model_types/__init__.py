"""The types of model, and what follows from each."""

from typing import Literal, NamedTuple

TypeName = Literal["pd", "lgd", "ccf", "amount", "lifetime_pd"]


class ModelType(NamedTuple):
    title: str
    outcome: str  # the name of its kind of outcome
    score_kind: str = "probability"  # unless the config gives one
    word: str = ""  # for a continuous outcome: what is estimated, and what too low an estimate understates
    understated: str = ""
    grade: str = "grade"  # what the `grade` column holds

    @property
    def lowest(self) -> str:
        """The word for the end at which grades and bins start."""
        return "lowest" if self.outcome == "continuous" else "safest"


TYPES: dict[str, ModelType] = {
    "pd": ModelType("Probability of default", "binary"),
    "lgd": ModelType("Loss given default", "continuous", "rate", "LGD", "losses", "pool"),
    "ccf": ModelType("Credit conversion factor", "continuous", "rate", "CCF", "drawdowns", "pool"),
    "amount": ModelType("Amount", "continuous", "amount", "amount", "outcomes", "pool"),
    "lifetime_pd": ModelType("Lifetime probability of default", "lifetime"),
}
