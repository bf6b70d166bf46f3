"""Compares the Spark engine with the local one."""

from fnmatch import fnmatch

import pytest

from validator import DataError, validate
from validator.config.load import load

QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SOURCE_HASH = "/findings/*/raised_by/*/data/0"  # of the inputs that the sample was read from


def results(config, data=None, engine="local"):
    return validate(config, data, engine=engine).results.model_dump(mode="json")


def leaves(tree, path=""):
    if isinstance(tree, dict | list):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(value, f"{path}/{key}")
    else:
        yield path, tree


def assert_agree(found, expected):
    """Every figure, table cell, chart point and sentence. Only the account of the run and its inputs may differ."""
    assert found["run"]["engine"] == "spark"
    assert "error" not in {check["status"] for check in found["checks"]}
    found, expected = (
        dict(leaves(one | dict.fromkeys(["run", "inputs", "config", "digest", "sign_off_lines"])))
        for one in (found, expected)
    )
    # A sum of weights that happens to be whole is written as an integer.
    numbers = {path: value for path, value in expected.items() if type(value) in (int, float)}
    close = {path: pytest.approx(value, rel=1e-9, abs=1e-9) for path, value in numbers.items()}
    wanted = expected | close
    differing = [path for path in found | wanted if found.get(path, "absent") != wanted.get(path, "absent")]
    differing = [path for path in differing if not fnmatch(path, SOURCE_HASH)]
    assert not differing, [(path, found.get(path), wanted.get(path)) for path in differing[:5]]


def read_on_spark(config, data, task):
    """The inputs' records and the result of one pass, which is all that a test of reading needs."""
    from validator.engines.spark import SparkEngine

    with SparkEngine(load(config, {}, has_data=data is not None), data, print) as engine:
        return engine.load(), engine.run(task, "validation")


def refusal(config, data=None, engine="spark"):
    with pytest.raises(DataError) as caught:
        validate(config, data, engine=engine)
    return str(caught.value)
