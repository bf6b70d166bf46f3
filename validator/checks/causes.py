"""The causes that findings are filed under."""

from enum import StrEnum


class Cause(StrEnum):
    """The value is the finding's identifier, or its first part."""

    CRASH = "CRASH"
    REVERSED = "REVERSED"
    UNITS = "SCORE-UNITS"
    REPLICATION = "REPLICATION"
    SENTINEL = "SCORE-CODES"
    CLASSES = "SCORE-CLASSES"
    UNUSABLE = "DATA-LOST"
    EXTREMES = "DATA-EXTREME"
    STALE = "DATA-STALE"
    VANISHED = "VANISHED"
    UNFITTED = "NO-FIT"
    LEAKAGE = "LEAKAGE"
    SEGMENT_RANKING = "SEG-RANK"
    DECLINE = "DECLINE"
    WEAK = "WEAK"
    CAPTURE = "CAPTURE"
    CYCLE = "CYCLE"
    IMMATURE = "IMMATURE"
    LEVEL = "LEVEL"
    MARGIN = "MARGIN"
    LIFETIME_PROVISION = "STAGE-2-LEVEL"
    EARLY = "EARLY"
    DRIFT = "DRIFT"
    SEGMENT_LEVEL = "SEG-LEVEL"
    PERIOD_RANKING = "TIME-RANK"
    PERIOD_LEVEL = "TIME-LEVEL"
    POPULATION = "POPULATION"
    IMPACT = "IMPACT"
    PROXY = "PROXY"
    GROUP_LEVEL = "GROUP-LEVEL"
    GROUP_RANKING = "GROUP-RANK"
    SLOPE = "SLOPE"
    FIT = "FIT"
    GRADE = "GRADE-PD"
    POOL = "POOL"
    SCALE = "GRADE-SCALE"
    OVERRIDES = "OVERRIDES"
    OVERRIDE_RATE = "OVERRIDE-RATE"
    MIXED_GRADE = "GRADE-MIXED"
    INVERSION = "INVERSION"
    CERTAINTY = "CERTAINTY"
    CHALLENGER = "CHALLENGER"
    UNCONFIRMED = "UNCONFIRMED"
    THIN = "DATA-THIN"
    BRIER = "BRIER"
    SLICE = "SLICE"
    CELL = "CELL"
    KS = "KS"
    NO_SIGNAL = "NO-SIGNAL"
    SEPARATION = "SEPARATION"
    COLLINEAR = "COLLINEAR"
    FORM = "FORM"
    IDLE = "IDLE-INPUT"
    FADED = "FADED"
    DIRECTION = "DIRECTION"
    MISSING = "MISSING"
    DUPLICATES = "DUPLICATES"
    OVERLAP = "OVERLAP"
    CONCENTRATION = "CROWDED"
    STAGING = "STAGING"
    LATE_STAGING = "STAGING-LATE"


def own_cause(check: str) -> str:
    """For a check, such as a plug-in, that names none of these."""
    return check.upper().replace("_", "-")


Causes = tuple[Cause, ...]
MISREAD: Causes = (Cause.UNITS, Cause.REVERSED, Cause.CLASSES)
RANKING: Causes = (*MISREAD, Cause.SEGMENT_RANKING, Cause.DECLINE, Cause.WEAK)
LEVELS: Causes = (*MISREAD, Cause.IMMATURE, Cause.LEVEL, Cause.SEGMENT_LEVEL, Cause.PERIOD_LEVEL)
SHAPE: Causes = (*MISREAD, Cause.SEGMENT_RANKING, Cause.DECLINE, Cause.SLOPE)
OF_PARTS: Causes = (
    Cause.SEGMENT_RANKING,
    Cause.SEGMENT_LEVEL,
    Cause.PERIOD_RANKING,
    Cause.PERIOD_LEVEL,
    Cause.GRADE,
    Cause.POOL,
    Cause.OVERRIDES,
)
OF_RANKING: Causes = (
    Cause.LEAKAGE,
    Cause.SEGMENT_RANKING,
    Cause.DECLINE,
    Cause.WEAK,
    Cause.CAPTURE,
    Cause.PERIOD_RANKING,
    Cause.GROUP_RANKING,
    Cause.INVERSION,
    Cause.KS,
)


def same_kind(leader: str, follower: str) -> bool:
    """Faults of ranking are a kind apart. A misread score is the cause of faults of every kind."""
    if follower == Cause.SLOPE and leader in (Cause.DECLINE, Cause.SEGMENT_RANKING):
        return True  # to rank less well than the PDs say is to have too flat a slope
    return leader in MISREAD or (leader in OF_RANKING) == (follower in OF_RANKING)


# Each cause, with those that account for it when they are found in the same sample. A check may add to those
# for one concern, with `Concern.follows`. Among findings of equal severity, earlier causes come first.
CAUSES: dict[str, Causes] = {
    Cause.CRASH: (),
    Cause.REVERSED: (),
    Cause.UNITS: (Cause.REVERSED,),
    Cause.REPLICATION: (),
    Cause.SENTINEL: (),
    Cause.CLASSES: (),
    Cause.UNUSABLE: (),
    Cause.EXTREMES: (),
    Cause.STALE: (),
    Cause.VANISHED: (),
    Cause.UNFITTED: (),
    Cause.LEAKAGE: (),
    Cause.SEGMENT_RANKING: MISREAD,
    Cause.DECLINE: (*MISREAD, Cause.SEGMENT_RANKING),
    Cause.WEAK: (*MISREAD, Cause.SEGMENT_RANKING, Cause.DECLINE),
    Cause.CAPTURE: (*MISREAD, Cause.SEGMENT_RANKING, Cause.DECLINE),
    Cause.CYCLE: MISREAD,
    Cause.IMMATURE: (*MISREAD, Cause.CYCLE),
    Cause.LEVEL: MISREAD,
    Cause.MARGIN: (*MISREAD, Cause.LEVEL),
    Cause.LIFETIME_PROVISION: (),
    Cause.EARLY: MISREAD,
    Cause.DRIFT: (),
    Cause.SEGMENT_LEVEL: MISREAD,
    Cause.PERIOD_RANKING: MISREAD,
    Cause.PERIOD_LEVEL: (*MISREAD, Cause.CYCLE),
    Cause.POPULATION: (*MISREAD, Cause.DRIFT),
    Cause.IMPACT: MISREAD,
    Cause.PROXY: (),
    Cause.GROUP_LEVEL: MISREAD,
    Cause.GROUP_RANKING: MISREAD,
    Cause.OVERRIDES: MISREAD,
    Cause.SLOPE: RANKING,
    Cause.FIT: SHAPE,
    Cause.GRADE: (*SHAPE, Cause.FIT, Cause.OVERRIDES),
    Cause.POOL: SHAPE,
    Cause.SCALE: MISREAD,
    Cause.OVERRIDE_RATE: (),
    Cause.MIXED_GRADE: (*MISREAD, Cause.SEGMENT_RANKING, Cause.SEGMENT_LEVEL),
    Cause.INVERSION: RANKING,
    Cause.CERTAINTY: (),
    Cause.CHALLENGER: MISREAD,
    Cause.UNCONFIRMED: MISREAD,
    Cause.THIN: (),
    Cause.BRIER: (*SHAPE, *LEVELS, Cause.WEAK, Cause.FIT),
    Cause.SLICE: (*MISREAD, Cause.SEGMENT_RANKING, Cause.DECLINE, Cause.SEGMENT_LEVEL),
    Cause.CELL: MISREAD,
    Cause.KS: (),
    Cause.NO_SIGNAL: (),
    Cause.SEPARATION: (),
    Cause.COLLINEAR: (),
    Cause.FORM: (),
    Cause.IDLE: (Cause.NO_SIGNAL, Cause.COLLINEAR),
    Cause.FADED: MISREAD,
    Cause.DIRECTION: MISREAD,
    Cause.MISSING: (),
    Cause.DUPLICATES: (),
    Cause.OVERLAP: (),
    Cause.CONCENTRATION: (),
    Cause.STAGING: (),
    Cause.LATE_STAGING: (Cause.STAGING,),
}
