"""SQL sources against a throw-away MariaDB on a Unix socket."""

import gc
import getpass
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pymysql
import pytest
from sources.helpers import mentions, read, refusal

from validator.config.load import load
from validator.sources import open_sources

USER, PASSWORD = "risk_owner", "synthetic-pass"
SETUP = f"""
create database warehouse;
create user {USER}@localhost identified by '{PASSWORD}';
grant all on warehouse.* to {USER}@localhost;
set time_zone = '+00:00';
create table warehouse.book (y bit(1), pd decimal(4, 3), grade bit(10), opened timestamp);
insert into warehouse.book values (0, 0.1, 49, '2025-01-31 23:30'), (1, 0.2, 600, '2025-02-01 00:30');
"""


@contextmanager
def mariadb():
    """The server's process and its URL. Its own zone is Tokyo's."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        options.append("--innodb-log-file-size=4M")
        subprocess.run(["mariadb-install-db", *options, "--skip-test-db"], check=True, capture_output=True)
        Path(folder, "setup.sql").write_text(SETUP)
        socket = Path(folder, "socket")
        options += ["--skip-networking", f"--socket={socket}", f"--init-file={folder}/setup.sql"]
        with subprocess.Popen(["/usr/sbin/mariadbd", *options, "--default-time-zone=+09:00"]) as server:
            try:
                while not socket.exists():
                    assert server.poll() is None
                    time.sleep(0.05)
                pymysql.connect(unix_socket=str(socket), user=USER, password=PASSWORD).close()  # waits for the setup
                yield server, f"mariadb://{USER}:{PASSWORD}@localhost/warehouse?unix_socket={socket}"
            finally:
                server.kill()


@pytest.fixture(scope="module")
def url():
    with mariadb() as (_, address):
        yield address


@pytest.fixture(params=["mariadb", "mysql"])
def query(request, url, monkeypatch):
    monkeypatch.setenv("BOOK_URL", url.replace("mariadb", request.param, 1))
    return lambda sql, **config: read(dataset={"sql": sql, "url_env": "BOOK_URL"}, **config)


@pytest.mark.parametrize("sql", ["select * from book", "select * from book union all select * from book where pd > 1"])
def test_bits_are_numbers_and_an_instant_counts_in_utc(query, sql):
    got = query(sql, grade="grade", date="opened")
    assert got.column("outcome") == [False, True]
    assert got.column("score") == [0.1, 0.2]
    assert got.column("grade") == ["49", "600"]
    assert got.column("period") == ["2025-01", "2025-02"]


@pytest.mark.parametrize(
    "sql",
    [
        "drop table book",
        "truncate book",
        "alter table book drop column pd",
        "rename table book to old_book",
        "create or replace table book select 1 as y",
        "drop database warehouse",
        "delete from book returning y, pd",
    ],
)
def test_a_query_cannot_write(query, sql):
    assert "READ ONLY" in refusal(query, sql)
    assert query("select * from book").column("score") == [0.1, 0.2]


def test_faults_name_the_cause_but_no_credential(query, url, monkeypatch):
    assert mentions(refusal(query, "select * from loans"), "loans", "doesn't exist")
    monkeypatch.setenv("BOOK_URL", url.replace(PASSWORD, "wrong-pass"))
    message = refusal(query, "select * from book")
    assert mentions(message, "BOOK_URL", "Access denied")
    assert not any(secret in message for secret in (USER, "wrong-pass", "localhost"))


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_server_that_dies_mid_query_is_not_bad_input(monkeypatch):
    dataset = {"sql": "select seq % 2 as y, 0.5 as pd from seq_1_to_9000000", "url_env": "BOOK_URL"}
    job = load({"dataset": dataset, "target": "y", "score": "pd"}, {})
    with mariadb() as (server, address):
        monkeypatch.setenv("BOOK_URL", address)
        (source,) = open_sources(job)  # which has read the first rows
        server.kill()
        with pytest.raises(ConnectionError, match=r"broke off the query on \$BOOK_URL: Lost connection"):
            list(source.parts())
    gc.collect()  # the driver has nothing to complain of as it goes
