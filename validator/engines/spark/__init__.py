"""The passes on Spark's executors. Only the DataFrame API is used, so that Spark Connect serves as well."""

from importlib.util import find_spec

from validator.errors import ConfigError

if not find_spec("pyspark"):
    raise ConfigError(
        "The Spark engine needs pyspark and Java 17 or later. In the project's folder: pip install '.[spark]'"
    )

from validator.engines.spark.engine import SparkEngine

__all__ = ["SparkEngine"]
