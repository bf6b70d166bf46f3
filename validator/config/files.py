"""The files that a config is, or names: where they are, their text and their hashes."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from urllib.parse import urlsplit

from validator.config.document import MOST_BYTES
from validator.errors import ConfigError

CLUSTER_PATH = re.compile(r"(abfss?|gs|hdfs|s3a?|viewfs|wasbs?)://")  # storage that only Spark reads


def expand(path: str) -> str:
    """A path with ${VARIABLE} and ~ written out, and with slashes that any system reads."""

    def variable(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise ConfigError(f"the environment variable {match[1]} is not set.")
        return os.environ[match[1]]

    path = re.sub(r"\$\{([^}]*)\}", variable, path.replace("\\", "/"))
    if re.match(r"[A-Za-z][\w+.-]+://", path) and not CLUSTER_PATH.match(path):
        raise ConfigError("is a URL, and nothing is fetched. Name a local file, or use sql and url_env for a database.")
    if re.search(r"[\0-\x1f]", path) or len(path) > 4000:  # in double quotes, the \n of C:\new is a line break
        raise ConfigError("is not a path. Put one with backslashes in single quotes, or use forward slashes.")
    return os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises on a name such as ~$book.xlsx)


def public_name(path: str) -> str:
    """A path as an output may show it: an absolute one is cut to its last part."""
    if CLUSTER_PATH.match(path):  # whose host and query could hold a credential
        return PureWindowsPath(urlsplit(path).path).name or "data"
    either = PureWindowsPath(path)  # which reads both kinds of slash
    return either.name if either.anchor else path


@dataclass
class Files:
    folder: Path
    hashes: dict[str, str] = field(default_factory=dict)

    def text(self, path: str) -> str:
        name = public_name(path)
        try:
            with (self.folder / path).open("rb") as file:
                content = file.read(MOST_BYTES + 1)
            if len(content) > MOST_BYTES:
                raise ConfigError(f"{name} is larger than {MOST_BYTES:,} bytes, which is the limit. Is it the data?")
            text = content.decode("utf-8-sig")
        except OSError as error:
            raise ConfigError(f"cannot read {self.folder / path}: {error.strerror}.") from None
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise ConfigError(f"{name}, line {line}: not UTF-8 text. Save the file with that encoding.") from None
        self.hashes[name] = hashlib.sha256(content).hexdigest()
        return text.replace("\r\n", "\n")
