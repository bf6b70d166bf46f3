"""The causes that findings are filed under. Among findings of equal severity, earlier causes come first."""

from enum import StrEnum


class Cause(StrEnum):
    """The value is the finding's identifier, or its first part."""

    CRASH = "CRASH"
    REVERSED = "REVERSED"
    UNITS = "SCORE-UNITS"
    SENTINEL = "SCORE-CODES"
    CLASSES = "SCORE-CLASSES"
    UNUSABLE = "DATA-LOST"
    UNFITTED = "NO-FIT"
    LEAKAGE = "LEAKAGE"
    SEGMENT_RANKING = "SEG-RANK"
    DECLINE = "DECLINE"
    WEAK = "WEAK"
    IMMATURE = "IMMATURE"
    LEVEL = "LEVEL"
    DRIFT = "DRIFT"
    SEGMENT_LEVEL = "SEG-LEVEL"
    PERIOD_RANKING = "TIME-RANK"
    PERIOD_LEVEL = "TIME-LEVEL"
    POPULATION = "POPULATION"
    SLOPE = "SLOPE"
    FIT = "FIT"
    GRADE = "GRADE-PD"
    INVERSION = "INVERSION"
    CERTAINTY = "CERTAINTY"
    CHALLENGER = "CHALLENGER"
    THIN = "DATA-THIN"
    BRIER = "BRIER"
    CELL = "CELL"
    KS = "KS"
    NO_SIGNAL = "NO-SIGNAL"
    SEPARATION = "SEPARATION"
    COLLINEAR = "COLLINEAR"
    FORM = "FORM"
    IDLE = "IDLE-INPUT"
    MISSING = "MISSING"
    DUPLICATES = "DUPLICATES"
    OVERLAP = "OVERLAP"
    CONCENTRATION = "CROWDED"


# Groups of causes for `Concern.follows`.
Causes = tuple[Cause, ...]
MISREAD: Causes = (Cause.UNITS, Cause.REVERSED, Cause.CLASSES)
RANKING: Causes = (*MISREAD, Cause.SEGMENT_RANKING, Cause.DECLINE, Cause.WEAK)
LEVELS: Causes = (*MISREAD, Cause.IMMATURE, Cause.LEVEL, Cause.SEGMENT_LEVEL, Cause.PERIOD_LEVEL)
SHAPE: Causes = (*MISREAD, Cause.SEGMENT_RANKING, Cause.DECLINE, Cause.SLOPE)
