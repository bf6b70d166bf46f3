"""A quick review, of a few checks only."""

from reviews import result, review

from validator.checks import catalogue


def only(*checks):
    """The part of a config that skips every other check."""
    return {"skip": [name for name in catalogue() if name not in checks]}


def alone(check, data, **config):
    return result(review(data, **config, **only(check)), check)
