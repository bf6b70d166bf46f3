"""A sample that holds a few borrowers, or differs from another by a few, is judged as usual but shows no amounts."""

from dataclasses import replace

from validator.checks.base import Check, Result
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY

# Any other check, a plug-in's included, is taken to show amounts.
OF_COUNTS = ("data_quality", "identifiers", "missing_values", "psi", "grade_stability", "feature_stability")
OF_RANKS = ("concordance", "gauc", "initial_gauc")
AMOUNTS_WITHHELD = f"To protect a few borrowers, figures that rest on amounts are withheld. {SHOWN_WITHOUT_PRIVACY}"


def without_amounts(check: Check, result: Result) -> Result:
    """The status, and what identifies each finding. Any sentence may quote an amount, so none is kept."""
    if check.id in OF_COUNTS or result.status == "error":
        return result
    if check.id in OF_RANKS:
        return replace(result, tables=(), charts=())  # their bands are cut near the borrowers' own values
    title = f"The check “{check.title}” is not passed"
    action = "Read its figures in a run that is not circulated."
    concerns = [replace(concern, title=title, action=action, evidence="", remarks=()) for concern in result.concerns]
    return Result(result.status, AMOUNTS_WITHHELD, brief="amounts would tell of a few borrowers", concerns=concerns)
