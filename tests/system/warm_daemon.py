"""Spark's daemon, made quick for hundreds of tiny tasks."""

import gc
import importlib
import runpy
import sys

# Spark offers its own copy of pyspark in a zip, which would be compiled anew, and searched before every import.
sys.path[:] = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]
# The daemon forks many workers, and each would take seconds to load these.
for module in ("pandas", "scipy.special", "pyspark.worker", "validator.engines.spark", "validator.api"):
    importlib.import_module(module)
gc.freeze()  # a worker collects garbage after every task, and would go through all the libraries' objects
runpy.run_module("pyspark.daemon", run_name="__main__")
