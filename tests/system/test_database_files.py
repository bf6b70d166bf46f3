"""SQL sources that are files: DuckDB and SQLite."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from sources.helpers import mentions, read, refusal

BOOK = """
create table book as from (values
    (false, 0.1, 'Ann O''Neil', timestamptz '2025-01-31 23:30:00Z'),
    (true, 0.2, 'Bo', timestamptz '2025-02-01 00:30:00Z')
) book (y, pd, name, opened)
"""


@pytest.fixture
def query(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(url, sql, **config):
        monkeypatch.setenv("BOOK_URL", url)
        return read(dataset={"sql": sql, "url_env": "BOOK_URL"}, **config)

    return run


@pytest.fixture
def book(tmp_path):
    with duckdb.connect(tmp_path / "risk.duckdb") as connection:
        connection.execute(BOOK)
    return "duckdb:///risk.duckdb"


@pytest.mark.parametrize("url", ["duckdb:///typo.duckdb", "sqlite:///typo.db", "sqlite:///file:typo.db?uri=true"])
def test_a_mistyped_path_creates_no_file(query, tmp_path, url):
    assert "file that BOOK_URL names does not exist" in refusal(query, url, "select * from book")
    assert not list(tmp_path.iterdir())


def test_sqlite_may_be_named_by_uri(query, tmp_path):
    with closing(sqlite3.connect(tmp_path / "risk.db")) as connection:
        connection.execute("create table book as select 1 as y, 0.5 as pd")
    assert query(f"sqlite:///file:{tmp_path}/risk.db?mode=ro&uri=true", "select * from book").column("score") == [0.5]


def test_duckdb_counts_an_instant_in_utc_whatever_the_machines_zone(book, tmp_path):
    dataset = {"sql": "select * from book", "url_env": "BOOK_URL"}
    script = f"from sources.helpers import read; print(*read(dataset={dataset}, date='opened').column('period'))"
    variables = os.environ | {"TZ": "Asia/Tokyo", "BOOK_URL": book, "PYTHONPATH": str(Path(__file__).parents[1])}
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=variables, text=True)
    assert shown.split() == ["2025-01", "2025-02"]


def test_duckdb_needs_no_file(query):
    assert query("duckdb:///:memory:", "select 1 as y, 0.5 as pd").column("score") == [0.5]


@pytest.mark.parametrize("sql", ["drop table book", "commit; delete from book"])
def test_a_query_cannot_write_to_duckdb(query, book, sql):
    assert "read-only" in refusal(query, book, sql)
    assert query(book, "select * from book").column("score") == [0.1, 0.2]


def test_a_fault_quotes_no_cell(query, book):
    message = refusal(query, book, "select y, name::int as pd from book")
    assert mentions(message, "Could not convert string ***")
    assert not any(word in message for word in ("Ann", "Neil"))


@pytest.mark.parametrize("text", ["user=me password=hunter2", "db://me:hunter2@server"])
def test_a_query_that_holds_a_password_is_refused(query, book, text):
    message = refusal(query, book, f"select y, pd, '{text}' as link from book")
    assert "holds a password" in message
    assert "hunter2" not in message
