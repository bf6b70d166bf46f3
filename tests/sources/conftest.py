import pytest
from sources.helpers import read

from validator.sources.formats import delimited, table


@pytest.fixture
def csv(tmp_path):
    """Writes loans.csv and reads it. `options` go under `dataset`."""

    def write_and_read(content, options=None, name="loans.csv", **config):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(dataset={"path": tmp_path / name, **(options or {})}, **config)

    return write_and_read


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(delimited, "FIRST_BYTES", 40)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 60)
    monkeypatch.setattr(table, "PART_ROWS", 8)
