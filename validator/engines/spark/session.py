"""The SparkSession: the caller's, or else a local one for the length of the run."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from validator.errors import ConfigError

LOOPBACK = "127.0.0.1"
QUIET = Path(__file__).with_name("log4j2.properties").as_uri()
LOCAL = {
    "spark.master": "local[*]",
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.memory": "4g",
    "spark.driver.maxResultSize": "0",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.extraJavaOptions": f"-Dlog4j2.configurationFile={QUIET}",
    # Times and partition values are read as the local engine reads them.
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
}


@contextmanager
def session() -> Iterator[SparkSession]:
    if active := _active():
        yield active
        return
    try:
        with patch.dict(os.environ, PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP=LOOPBACK):
            own = SparkSession.builder.appName("validator").config(map=dict(LOCAL)).getOrCreate()
    except PySparkRuntimeError as error:
        raise ConfigError(
            f"Spark did not start ({error}) It needs Java 17 or later, on PATH or in JAVA_HOME. "
            "On Debian: apt-get install openjdk-17-jre-headless"
        ) from None
    with own:
        yield own


def _active() -> SparkSession | None:
    with suppress(PySparkRuntimeError):
        return SparkSession.active()
    # spark-submit has already chosen the cluster, or the user has named a Connect server.
    return SparkSession.builder.getOrCreate() if os.environ.keys() & {"PYSPARK_GATEWAY_PORT", "SPARK_REMOTE"} else None
