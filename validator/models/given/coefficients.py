"""A logistic regression given as a table of terms and coefficients."""

import re
from collections.abc import Sequence

import numpy as np

from validator.batches.rows import Floats
from validator.config.model import Config
from validator.config.spelling import name_key, quoted
from validator.models.given.evaluator import (
    BLANK,
    UNKNOWN,
    Evaluator,
    Inputs,
    ModelFault,
    ModelInput,
    length,
    level_codes,
    respelled,
)
from validator.models.given.tables import ModelTable, finite_number
from validator.stats.basics import expit

COEFFICIENT = ("coef.", "coef", "coefficient", "estimate", "beta", "b", "params")
TERM = ("term", "variable", "feature", "parameter", "predictor", "name")
LEVEL = ("level", "category", "categories", "classval0")
INTERCEPTS = ("intercept", "(intercept)", "const", "constant", "_cons")

WITH_LEVEL = re.compile(r"([^\[\]]+)\[(?:T\.)?((?:(?!\]:).)*)\]")  # x[T.level], but no interaction of two
CATEGORY = re.compile(r"C\((Q\(.+?\)|[^,()]+)(?:,\s*Treatment(?:\([^()]*\))?)?\)")
QUOTED = re.compile(r"""Q\((['"])(.+)\1\)""")
R_FACTOR = re.compile(r"(?:(?:as\.)?factor\(`?([^()`,]+)`?\)|`([^`]+)`)(.*)")  # factor(x)level, or `x y`level
R_CONTRAST = re.compile(r"\.[LQC]")  # of an ordered factor
TRANSFORM = re.compile(r"^[\w.]+\(|[:*^]")


class CoefficientModel(Evaluator):
    """The probability is the logistic function of the intercept plus each term times its coefficient."""

    format = "coefficient table"

    def __init__(self, terms: dict[tuple[str, str | None], float]) -> None:
        """`terms` are keyed by column and level. A number has no level, and the intercept no column."""
        self.intercept = terms.get(("", None), 0.0)
        self.slopes = {name: value for (name, level), value in terms.items() if name and level is None}
        self.effects: dict[str, dict[str, float]] = {}
        for (name, level), value in terms.items():
            if level is not None:
                self.effects.setdefault(name, {})[level] = value
        if both := self.slopes.keys() & self.effects.keys():
            raise ModelFault(f"{quoted(min(both))} stands both as a number and as a category.")
        self.inputs = [
            ModelInput(name, "numeric" if name in self.slopes else "category", tuple(self.effects.get(name, ())))
            for name in dict.fromkeys(name for name, _ in terms if name)
        ]
        self.notes = [] if ("", None) in terms else ["It has no intercept"]

    def score(self, inputs: Inputs) -> Floats:
        log_odds = np.full(length(inputs[self.inputs[0].name]), self.intercept)
        for name, slope in self.slopes.items():
            log_odds += np.multiply(slope, inputs[name])  # type: ignore[arg-type]
        for name, effects in self.effects.items():
            by_code = np.r_[list(effects.values()), 0, 0]
            by_code[[UNKNOWN, BLANK]] = 0, np.nan  # the table leaves out the reference level, which takes zero
            log_odds += by_code[level_codes(inputs[name], list(effects))]
        return expit(log_odds)


def read_coefficients(table: ModelTable, config: Config) -> CoefficientModel | None:
    """None if the table is of another kind."""
    lines = _lines(table)
    if lines is None:
        return None
    decimal_comma = any("," in coefficient for _, _, coefficient in lines)  # no coefficient runs to thousands
    terms: dict[tuple[str, str | None], float] = {}
    for term, level, coefficient in lines:
        key = (term, level) if level else _parse_term(term, config.model.inputs or [])
        if key in terms:
            raise ModelFault(
                f"the term {quoted(term)} stands twice. A regression's levels need a column headed `level`, "
                "and a scorecard needs the columns variable, bin and points."
            )
        terms[key] = float(finite_number(coefficient, f"the coefficient of {quoted(term)}", decimal_comma))
    return CoefficientModel(terms)


def _lines(table: ModelTable) -> list[list[str]] | None:
    """Each line's term, level and coefficient."""
    nowhere = max(map(len, table.rows), default=0)
    if table.rows[:1] in ([["", "0"]], [["", "x"]]):  # as pandas saves a fit's params, and R its coef
        return table.below(0, [0, nowhere, 1])
    found = table.find_header(COEFFICIENT)
    if found is None:
        return None
    header, (coefficient,) = found
    term = table.column(header, TERM) or 0  # statsmodels and R leave its heading blank
    if term == coefficient:
        return None
    level = table.column(header, LEVEL)
    return table.below(header, [term, nowhere if level in (None, term) else level, coefficient])


def _parse_term(term: str, columns: Sequence[str]) -> tuple[str, str | None]:
    if name_key(term) in INTERCEPTS:
        return "", None
    if parts := _as_r_writes_it(term, columns):
        return parts
    name, level = term, None
    if match := WITH_LEVEL.fullmatch(term):
        name, level = match[1], match[2]
    if level is not None and (match := CATEGORY.fullmatch(name)):
        name = match[1]
    if match := QUOTED.fullmatch(name):
        return match[2], level
    if not name or TRANSFORM.search(name):
        raise _formula(term)
    return respelled([name], columns)[0], level


def _as_r_writes_it(term: str, columns: Sequence[str]) -> tuple[str, str | None] | None:
    """R joins a level to its column's name, as in homeown. Only the known `columns` show where one ends."""
    if match := R_FACTOR.fullmatch(term):
        name, level = match[1] or match[2], match[3]
    else:
        starts = ((respelled([term[: len(column)]], [column])[0], column) for column in columns)
        name = max((column for start, column in starts if name_key(start) == name_key(column)), key=len, default="")
        level = term[len(name) :]
    if not name or WITH_LEVEL.fullmatch(term):
        return None
    if R_CONTRAST.fullmatch(level) or ":" in level:
        raise _formula(term)
    return name, level or None


def _formula(term: str) -> ModelFault:
    return ModelFault(
        f"the term {quoted(term)} is a transform or an interaction, and no formula is evaluated. "
        "Add its values to the data as a column, and give the term that column's name."
    )
