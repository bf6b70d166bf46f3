"""SQL sources against a throw-away PostgreSQL on loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from sources.helpers import mentions, read, refusal

from validator.cli import main

USER, PASSWORD = "risk_reader", "synthetic-pass"
ROWS = 150_000  # more than one part
BOOK = f"""
create table book as
select n::numeric(20) as id, n % 10 = 0 as y, (n % 1000 / 1000.0)::numeric(6, 3) as pd,
       (1 + n % 9 / 8.0)::numeric(6, 3) as ratio, (array['50%', 'a:b'])[1 + n % 2]::char(8) as region,
       timestamp '2025-01-31 23:30' + n % 2 * interval '1 day' as opened
from generate_series(1, {ROWS}) n
"""


@pytest.fixture(scope="module")
def url():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or Path(shutil.which("initdb")).parent
    owner = "postgres" if os.geteuid() == 0 else None  # the server will not run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(Path(folder, "password"), owner)

        def run(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, user=owner, check=True)

        run("initdb", "-U", USER, "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            address = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{port}/postgres"
            with psycopg.connect(address) as connection:
                connection.execute(BOOK)
                connection.execute("create sequence counter")
            yield address
        finally:
            run("pg_ctl", "stop", "-w", "-m", "immediate")


@pytest.fixture
def query(url, monkeypatch):
    monkeypatch.setenv("BOOK_URL", url)
    return lambda sql, **config: read(dataset={"sql": sql, "url_env": "BOOK_URL"}, **config)


def test_the_rows_arrive_in_parts_with_their_types(query):
    got = query("select * from book order by id;", features="ratio", segments="region", date="opened", id="id")
    assert len(got.batches["validation"]) > 1
    numbers = range(1, ROWS + 1)
    assert got.column("outcome") == [n % 10 == 0 for n in numbers]
    assert got.column("score") == [n % 1000 / 1000 for n in numbers]
    assert got.column("features", "ratio") == [1 + n % 9 / 8 for n in numbers]
    assert got.column("segments", "region")[:2] == ["a:b", "50%"]
    assert got.column("period")[:2] == ["2025-02", "2025-01"]
    assert len(set(got.column("borrower"))) == ROWS


def test_the_query_is_recorded_and_the_url_is_not(query):
    sql = "select y::int, pd from book where id <= 100 and (region like '50%%' or region = 'a:b') and id % 2 = 0"
    got = query(sql)
    assert (got.rows_read, got.records[0].query) == (50, sql)
    assert not any(secret in got.records[0].model_dump_json() for secret in (USER, PASSWORD, "127.0.0.1"))


@pytest.mark.parametrize(
    "sql",
    [
        "delete from book returning *",
        "select y, pd, nextval('counter') from book",
        "select y, pd from book; commit; delete from book",
    ],
)
def test_a_query_cannot_write(query, url, sql):
    assert "failed" in refusal(query, sql)
    with psycopg.connect(url) as connection:
        assert connection.execute("select count(*), nextval('counter') < 9 from book").fetchone() == (ROWS, True)


def test_faults_name_the_cause_but_no_credential_or_cell(query, url, monkeypatch):
    assert 'relation "loans" does not exist' in refusal(query, "select * from loans")
    message = refusal(query, "select y, region::int as pd from book")
    assert "invalid input syntax" in message
    assert "a:b" not in message
    monkeypatch.setenv("BOOK_URL", url.replace(PASSWORD, "wrong-pass"))
    message = refusal(query, "select * from book")
    assert mentions(message, "BOOK_URL", "password authentication failed")
    assert not any(secret in message for secret in (USER, "wrong-pass", "127.0.0.1"))


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_an_instant_counts_in_utc_whatever_the_sessions_zone(query, monkeypatch, zone):
    monkeypatch.setenv("PGTZ", zone)
    rows = "(0, 0.1, timestamptz '2025-01-31 23:30Z'), (1, 0.2, timestamptz '2025-02-01 00:30Z')"
    book = f"(values {rows}) book (y, pd, opened)"
    assert query(f"select * from {book}", date="opened").column("period") == ["2025-01", "2025-02"]
    in_tokyo = query(f"select y, pd, opened at time zone 'Asia/Tokyo' as opened from {book}", date="opened")
    assert in_tokyo.column("period") == ["2025-02", "2025-02"]


@pytest.mark.parametrize(
    ("last_row", "code"),
    [
        ("pg_terminate_backend(pg_backend_pid())", 3),
        ("pg_cancel_backend(pg_backend_pid())", 3),
        ("1 / (id - id) > 0", 2),
    ],
)
def test_a_server_that_gives_up_is_not_bad_input(url, monkeypatch, tmp_path, capsys, last_row, code):
    monkeypatch.setenv("BOOK_URL", url)
    sql = f"select y, pd from book where case when id = 100000 then {last_row} else true end"
    config = {"dataset": {"sql": sql, "url_env": "BOOK_URL"}, "target": "y", "score": "pd"}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    assert main(["run", str(tmp_path / "config.yaml"), "--out", str(tmp_path / "pack"), "--debug"]) == code
    shown = capsys.readouterr().err
    assert "BOOK_URL" in shown
    assert not any(secret in shown for secret in (USER, PASSWORD, "127.0.0.1"))
