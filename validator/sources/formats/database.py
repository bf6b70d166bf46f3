"""A SQL query's rows, streamed in a read-only transaction. The database's URL reaches no message and no output."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import sqlalchemy
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from validator.errors import ConfigError, DataError
from validator.sources.cells.labels import as_text, from_values
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Identity, Part, Table, part_rows

# Whatever the database, the transaction is also rolled back.
READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    **dict.fromkeys(["postgresql", "mysql", "mariadb", "oracle"], "SET TRANSACTION READ ONLY"),
}


class QueryTable(Table):
    def __init__(self, query: str, url_env: str, wanted: Wanted) -> None:
        super().__init__(f"query on ${url_env}", "SQL")
        self.query, self.url_env, self.wanted = query, url_env, wanted
        self.url = _url(url_env)
        self.sum_of_hashes = 0

    def parts(self) -> Iterator[Part]:
        with self._failing(f"Cannot connect to the database that {self.url_env} names"):
            connection = sqlalchemy.create_engine(self.url, poolclass=sqlalchemy.NullPool).connect()
        with connection, self._failing(f"The {self.name} failed"):
            if statement := READ_ONLY.get(connection.dialect.name):
                connection.exec_driver_sql(statement)
            # With no parameters, % and : in the query are the database's own.
            result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(self.query)
            with result:
                positions = locate(list(result.keys()), self.wanted, f"The {self.name}")
                before = 0
                for rows in result.partitions(part_rows(len(result.keys())) // 2):
                    columns = list(zip(*rows, strict=True))
                    frame = pl.DataFrame({name: from_values(columns[place]) for name, place in positions.items()})
                    self.sum_of_hashes += _sum_of_hashes(frame)
                    yield Part.of(frame, before)
                    before += len(rows)

    @contextmanager
    def _failing(self, what: str) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            fix = "In the project's folder, run pip install '.[postgres]'" if "psycopg" in str(error) else "Install it"
            raise ConfigError(f"{what}: its driver, {error.name or 'psycopg'}, is missing. {fix}") from None
        except DataError:
            raise
        except (SQLAlchemyError, TypeError, ValueError) as error:
            raise DataError(f"{what}: {self._scrubbed(str(getattr(error, 'orig', None) or error))}") from None

    def _scrubbed(self, message: str) -> str:
        """The driver's first line, without any part of the URL or a cell that it quotes."""
        url = self.url
        options = [value for values in url.normalized_query.values() for value in values]
        if url.password:
            message = message.replace(url.password, "***")
        for secret in filter(None, [url.username, url.host, url.port, url.database, *options]):
            message = re.sub(rf"(?<!\w){re.escape(str(secret))}(?!\w)", "***", message)
        return re.sub(r': ".*"$', "", message.strip().partition("\n")[0].rpartition("failed: ")[2])

    def identity(self) -> Identity:
        digest = hashlib.sha256((self.sum_of_hashes % (1 << 256)).to_bytes(32)).hexdigest()
        return Identity("SHA-256 of the values in the columns used, whatever the row order", digest, query=self.query)


def _sum_of_hashes(frame: pl.DataFrame) -> int:
    """Of the rows, so that their order, which a database does not promise, makes no difference."""
    lines = pl.select(pl.concat_str([as_text(column).fill_null("") for column in frame], separator="\x1f")).to_series()
    return sum(int.from_bytes(hashlib.sha256(line).digest()) for line in lines.cast(pl.Binary).to_list())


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
    if url.get_backend_name() == "sqlite" and "uri" not in url.query and not Path(url.database or "").is_file():
        raise DataError(f"The SQLite file that {variable} names does not exist.")  # connecting would create it
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url
