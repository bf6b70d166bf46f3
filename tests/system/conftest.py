"""One Spark session for all tests: two executor processes and a Connect server, on loopback."""

import socket
import sys
from pathlib import Path

import pytest
from system.engines import QUICK_START


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    from validator.engines.spark.session import LOCAL, LOOPBACK

    settings = LOCAL | {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.memory": "1g",
        "spark.driver.extraJavaOptions": f"{LOCAL['spark.driver.extraJavaOptions']} {QUICK_START}",
        "spark.executor.extraJavaOptions": QUICK_START,
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.python.daemon.module": "system.warm_daemon",
        "spark.executorEnv.PYTHONPATH": str(Path(__file__).parents[1]),
        "spark.cores.max": "2",
        "spark.sql.codegen.wholeStage": "false",  # compiling takes longer than these few rows do
        "spark.locality.wait": "0",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "GMT+1",  # which must make no difference
        "spark.sql.files.ignoreCorruptFiles": "true",  # nor this
        "spark.sql.files.maxPartitionBytes": "500000",  # two splits of loans.csv
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        # A cluster's storage, kept here.
        "spark.hadoop.fs.viewfs.mounttable.bank.link./risk": tmp_path_factory.getbasetemp().as_uri(),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": LOOPBACK,
        "spark.connect.grpc.binding.port": str(free_port()),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", LOOPBACK)
        session = SparkSession.builder.config(map=settings).getOrCreate()
    with session:
        yield session


@pytest.fixture
def on_cluster(tmp_path_factory):
    """The address, on the cluster's storage, of a test's file or folder."""
    return lambda path: f"viewfs://bank/risk/{path.relative_to(tmp_path_factory.getbasetemp())}"
