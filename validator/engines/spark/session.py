"""The SparkSession: the caller's, or else a local one for the length of the run."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pyspark import SparkContext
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
}


@contextmanager
def session() -> Iterator[SparkSession]:
    if callers := _callers_session():
        yield callers
        return
    with ExitStack() as cleanup:
        if SparkContext._gateway is None:
            cleanup.callback(_stop_java)
        yield cleanup.enter_context(_start_local_session())


def _callers_session() -> SparkSession | None:
    with suppress(PySparkRuntimeError):
        return SparkSession.active()
    # spark-submit has already chosen the cluster, or the user has named a Connect server.
    if "PYSPARK_GATEWAY_PORT" in os.environ or "SPARK_REMOTE" in os.environ:
        return SparkSession.builder.getOrCreate()
    return None


def _start_local_session() -> SparkSession:
    """PySpark takes two settings only from the environment. It also adds to it, and takes over Ctrl-C."""
    environment = dict(os.environ)
    on_interrupt = signal.getsignal(signal.SIGINT)
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP=LOOPBACK)
    try:
        return SparkSession.builder.appName("validator").config(map=dict(LOCAL)).getOrCreate()
    except PySparkRuntimeError as error:
        raise ConfigError(
            f"Spark did not start ({error}) It needs Java 17 or later, on PATH or in JAVA_HOME. "
            "On Debian: apt-get install openjdk-17-jre-headless"
        ) from None
    finally:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
        if signal.getsignal(signal.SIGINT) is not on_interrupt:
            signal.signal(signal.SIGINT, on_interrupt)


def _stop_java() -> None:
    """PySpark would keep the process, and the caller's next session would inherit this one's settings from it."""
    gateway = SparkContext._gateway
    if gateway is not None:
        SparkContext._gateway = SparkContext._jvm = None
        gateway.shutdown()
        gateway.proc.communicate()  # Java ends when its input is closed
