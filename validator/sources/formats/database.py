"""A SQL query's rows, streamed in a read-only session. The database's URL reaches no message and no output."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
import polars as pl
import sqlalchemy
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError

from validator.errors import ConfigError, DataError, InputError
from validator.sources.cells import as_text, from_values
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Identity, RawPart, RawTable, joinable, part_rows

FETCHED_ROWS = 1 << 12  # more would not fit the processor's cache as Python objects, and fewer cost round trips
MYSQL = ("mysql", "mariadb")
MYSQL_BIT = 16  # the protocol's code for a BIT column, whose cells arrive as bytes
# What is run before the query: no writing, and UTC for the timestamps that are stored without a zone.
# Whatever the database, the transaction is also rolled back.
SESSION_SETUP = {
    "sqlite": ["PRAGMA query_only = ON"],
    "duckdb": ["SET TimeZone = 'UTC'"],  # its file is opened read-only
    "postgresql": ["SET TRANSACTION READ ONLY", "SET LOCAL TIME ZONE 'UTC'"],
    "oracle": ["ALTER SESSION SET TIME_ZONE = 'UTC'", "SET TRANSACTION READ ONLY"],
    # The whole session, since DROP and TRUNCATE end the transaction before they act.
    **{name: ["SET SESSION TRANSACTION READ ONLY", "SET time_zone = '+00:00'"] for name in MYSQL},
}
# The driver for a URL that names none, and the extra that installs each driver.
DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
EXTRAS = {"postgresql+psycopg": "postgres", "mysql+pymysql": "mysql", "mariadb+pymysql": "mysql", "duckdb": "duckdb"}
# The classes of SQLSTATE that blame the server: a lost connection, a deadlock, no disk or memory, a cancelled query.
SERVER_FAULTS = ("08", "40", "53", "57", "58", "70", "XX")
PASSWORD_IN_QUERY = re.compile(r"(?i)'[^']*\b(password|pwd)=[^\s']|://[^\s/:@]+:[^\s/@]+@")
QUOTED = re.compile(r"""(?s)(?<!\w)(['"]).*?\1(?!\w)""")


class QueryTable(RawTable):
    def __init__(self, query: str, url_env: str, wanted: Wanted) -> None:
        super().__init__(f"query on ${url_env}", "SQL")
        if PASSWORD_IN_QUERY.search(query):
            raise ConfigError("dataset.sql holds a password, which the report would record. Query a view instead.")
        self.query, self.url_env, self.wanted = query, url_env, wanted
        self.url = _url(url_env)
        self.sums_of_hashes: dict[int, int] = {}  # of each part, by its first row

    def parts(self) -> Iterator[RawPart]:
        connection = self._connect()
        with self._querying(), connection:
            for statement in SESSION_SETUP.get(connection.dialect.name, []):
                connection.exec_driver_sql(statement)
            # With no parameters, % and : in the query are the database's own.
            streaming = connection.execution_options(stream_results=True, no_parameters=True)
            with streaming.exec_driver_sql(self.query) as result:
                pymysql_result: Any = getattr(result.cursor, "_result", None)
                try:
                    yield from self._fetch(result, is_mysql=connection.dialect.name in MYSQL)
                finally:
                    if connection.invalidated and hasattr(pymysql_result, "unbuffered_active"):
                        pymysql_result.unbuffered_active = False  # or PyMySQL reads on, and prints tracebacks

    def _fetch(self, result: sqlalchemy.CursorResult[Any], is_mysql: bool) -> Iterator[RawPart]:
        header = list(result.keys())
        positions = locate(header, self.wanted, f"The {self.name}")
        bits = [n for n, column in enumerate(result.cursor.description) if column[1] == MYSQL_BIT] if is_mysql else []

        def frame_of(rows: Sequence[Any]) -> pl.DataFrame:
            columns = list(zip(*rows, strict=True))
            cells = {name: _bits(columns[n]) if n in bits else columns[n] for name, n in positions.items()}
            return pl.DataFrame({name: from_values(values) for name, values in cells.items()})

        half_a_part = part_rows(len(header)) // 2
        fetched = map(frame_of, result.partitions(min(FETCHED_ROWS, half_a_part)))
        rows_before = 0
        for frames in joinable(fetched, lambda frame: frame, half_a_part):
            frame = pl.concat(frames, rechunk=True)
            yield RawPart.of(frame, rows_before).hashed(_sum_of_hashes, self.sums_of_hashes, rows_before)
            rows_before += frame.height

    def _connect(self) -> sqlalchemy.Connection:
        failure = f"Cannot connect to the database that {self.url_env} names"
        backend = self.url.get_backend_name()
        options = {"read_only": True} if backend == "duckdb" and _file(self.url) else {}
        try:
            return sqlalchemy.create_engine(self.url, poolclass=sqlalchemy.NullPool, connect_args=options).connect()
        except (ImportError, NoSuchModuleError) as error:
            extra = EXTRAS.get(self.url.drivername)
            fix = f"In the project's folder, run pip install '.[{extra}]'" if extra else self._scrubbed(error)
            raise ConfigError(f"{failure}: its driver is missing. {fix}") from None
        except UnicodeError:  # whose message would quote the password's character
            raise DataError(f"{failure}: its driver cannot send a character of the URL.") from None
        except Exception as error:  # each driver has its own, and any may quote the URL
            raise DataError(f"{failure}: {self._scrubbed(error)}") from None

    @contextmanager
    def _querying(self) -> Iterator[None]:
        """Tells a fault in the query, which is bad input, from a fault of the server, which a retry may cure."""
        try:
            yield
        except InputError:
            raise
        except (SQLAlchemyError, TypeError, ValueError) as error:
            state = getattr(getattr(error, "orig", None), "sqlstate", None) or ""
            if getattr(error, "connection_invalidated", False) or state.startswith(SERVER_FAULTS):
                raise ConnectionError(f"the database broke off the {self.name}: {self._scrubbed(error)}") from None
            raise DataError(f"The {self.name} failed: {self._scrubbed(error)}") from None

    def _scrubbed(self, error: Exception) -> str:
        """The driver's first line, without any part of the URL or a cell that it quotes."""
        cause = getattr(error, "orig", None) or error
        numbered = len(cause.args) == 2 and isinstance(cause.args[0], int)  # as MySQL's drivers give it
        message = str(cause.args[1] if numbered else cause)
        url = self.url
        if url.password:
            message = message.replace(url.password, "***")
        options = [value for values in url.normalized_query.values() for value in values]
        odbc_settings = re.findall(r"=\{?([^;}]+)", ";".join(options))
        for secret in filter(None, [url.username, url.host, url.port, url.database, *options, *odbc_settings]):
            message = re.sub(rf"(?<!\w){re.escape(str(secret))}(?!\w)", "***", message)
        message = QUOTED.sub(lambda quoted: self._from_the_query(quoted[0]), message)
        return message.strip().partition("\n")[0].rpartition("failed: ")[2]

    def _from_the_query(self, quoted: str) -> str:
        """What a message quotes is shown only if its words are the query's. Others could be a borrower's."""
        words = set(re.findall(r"\w+", quoted.lower()))
        return quoted if words <= set(re.findall(r"\w+", self.query.lower())) else "***"

    def identity(self) -> Identity:
        total = sum(self.sums_of_hashes.values()) % (1 << 256)
        digest = hashlib.sha256(total.to_bytes(32)).hexdigest()
        return Identity("SHA-256 of the values in the columns used, whatever the row order", digest, query=self.query)


def _bits(cells: Sequence[Any]) -> list[Any]:
    return [int.from_bytes(cell) if isinstance(cell, bytes) else cell for cell in cells]


def _sum_of_hashes(frame: pl.DataFrame) -> int:
    """Of the rows, so that their order, which a database does not promise, makes no difference."""
    lines = pl.select(pl.concat_str([as_text(column).fill_null("") for column in frame], separator="\x1f")).to_series()
    hashes = b"".join([hashlib.sha256(line).digest() for line in lines.cast(pl.Binary).to_list()])
    word_sums = np.frombuffer(hashes, ">u4").reshape(-1, 8).sum(axis=0, dtype=np.uint64)  # each hash is eight words
    return sum(word_sum << (32 * place) for place, word_sum in enumerate(reversed(word_sums.tolist())))


def _url(variable: str) -> sqlalchemy.URL:
    if not os.environ.get(variable):
        raise ConfigError(f"The environment variable {variable}, which url_env names, is not set.")
    try:
        url = sqlalchemy.make_url(os.environ[variable].strip())
        if "@" in (url.host or ""):  # the end of a password, which the driver would print as the host
            raise ValueError
    except (ArgumentError, ValueError):
        raise ConfigError(
            f"{variable} does not hold a database URL such as postgresql://user:password@host/database. "
            "In a password, write @ as %40."
        ) from None
    file = _file(url)
    if file and not file.is_file():  # connecting would create it
        raise DataError(f"The database file that {variable} names does not exist.")
    if url.drivername in MYSQL and find_spec("MySQLdb"):  # SQLAlchemy's own choice
        return url
    return url.set(drivername=DRIVERS.get(url.drivername, url.drivername))


def _file(url: sqlalchemy.URL) -> Path | None:
    """The file of a SQLite or DuckDB database."""
    backend, database = url.get_backend_name(), url.database or ""
    if backend == "sqlite":
        return Path(unquote(urlsplit(database).path) if "uri" in url.query else database)
    if backend == "duckdb" and database and not database.startswith((":memory:", "md:")):  # md: is MotherDuck
        return Path(database).expanduser()
    return None
