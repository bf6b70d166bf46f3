"""Keeps the garbage collector from going through the libraries and the collected tests again and again."""

import gc


def pytest_collection_finish():
    gc.freeze()
