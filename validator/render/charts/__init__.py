"""The document's figures as matplotlib Figures, and those as SVG or PNG. Importing this imports matplotlib."""

import logging
import os
import sys
from contextlib import suppress


def _import_matplotlib() -> None:
    """Imports it whatever the user's setup, none of which bears on these charts, and leaves that setup as it was."""
    if "matplotlib.figure" in sys.modules:
        return
    # A notebook passes its backend on to the commands that it starts, where matplotlib may refuse it.
    backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
    # With no handler, a read-only home or a faulty matplotlibrc would be reported on stderr.
    logger, silent = logging.getLogger("matplotlib"), logging.NullHandler()
    logger.addHandler(silent)
    try:
        import matplotlib.figure
    finally:
        logger.removeHandler(silent)
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend  # for the user's own plots


_import_matplotlib()
