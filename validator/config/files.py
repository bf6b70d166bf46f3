"""The files that a config is, or names: where they are, their text and their hashes."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import urlsplit

from PIL import Image

from validator.config.document import MOST_BYTES, Fault, Key
from validator.errors import ConfigError
from validator.markdown import picture_names
from validator.pictures import data_url, is_svg, read_picture

CLUSTER_PATH = re.compile(r"(abfss?|gs|hdfs|s3a?|viewfs|wasbs?)://")  # storage that only Spark reads
MOST_BYTES_OF_PICTURES = 100_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Keys that hold a path, and keys that hold Markdown. A * stands for any name.
DATASETS: list[Key] = [("dataset",), ("samples", "*", "dataset")]
PATHS: list[Key] = [
    *((*dataset, name) for dataset in DATASETS for name in ("path", "catalog")),
    ("model", "file"),
    ("challenger", "file"),
    ("report", "logo"),
    ("report", "templates"),
    ("report", "word_template"),
    ("signature", "pkcs12"),
    ("policy",),
    ("parts", "*"),
]
TEXTS: list[Key] = [
    *(("review", name) for name in ("purpose", "conceptual_soundness", "limitations")),
    ("review", "comments", "*"),
    *(("review", "findings", "*", name) for name in ("evidence", "action", "response")),
    ("review", "sections", "text"),
]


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
            text = content.decode(json.detect_encoding(content))  # UTF-8, or UTF-16 as PowerShell writes it
        except OSError as error:
            raise ConfigError(f"cannot read {self.folder / path}: {error.strerror}.") from None
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise ConfigError(f"{name}, line {line}: not UTF-8 text. Save the file with that encoding.") from None
        self.hashes[name] = hashlib.sha256(content).hexdigest()
        return text.replace("\r\n", "\n")


@dataclass
class PictureFiles:
    """The pictures in the validator's text: checked, hashed and kept, so that the results can hold them."""

    files: Files
    stored: Mapping[str, str]  # those of a pack whose config is run again, which need no file
    urls: dict[str, str] = field(default_factory=dict)  # a data: URL for each name, as the text spells it

    def read(self, text: str, folder: Path) -> None:
        """`folder` is that of the text's own file, from the config's."""
        for name in picture_names(text):
            url = self.stored.get(name) or self._url(name, folder)
            if self.urls.setdefault(name, url) != url:
                raise ConfigError(f"shows {name}, which is another picture in another text. Rename one of them.")
            if sum(map(len, self.urls.values())) * 3 / 4 > MOST_BYTES_OF_PICTURES:
                raise ConfigError(f"takes the pictures past their limit of {MOST_BYTES_OF_PICTURES:,} bytes.")

    def _url(self, name: str, folder: Path) -> str:
        if PureWindowsPath(name).anchor or ":" in name or not name.isprintable():
            raise ConfigError("shows a picture by its full address. Name its file from the folder of the text.")
        path = folder / name.replace("\\", "/")
        if not (self.files.folder / path).is_file():
            raise ConfigError(f"shows a picture, and there is no file {self.files.folder / path}.")
        if is_svg(path):
            raise ConfigError(f"shows {name}, and only the logo may be an SVG. Save it as a PNG or JPEG.")
        content = read_picture(self.files.folder / path)
        self.files.hashes[public_name(path.as_posix())] = hashlib.sha256(content).hexdigest()
        return data_url(content)


def texts_at(node: Any, pattern: Key, key: Key = ()) -> Iterator[tuple[dict[str, Any], Key]]:
    """The key of each text that the pattern matches, with the mapping that holds it. A list stands for its items."""
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from texts_at(item, pattern, (*key, index))
    if not isinstance(node, dict):
        return
    for name in node if pattern[0] == "*" else node.keys() & {pattern[0]}:
        if pattern[1:]:
            yield from texts_at(node[name], pattern[1:], (*key, name))
        elif isinstance(node[name], str):
            yield node, (*key, name)


def follow_references(tree: dict[str, Any], files: Files, pictures: PictureFiles) -> list[Fault]:
    """Expands paths, replaces the name of a Markdown file with its contents, and reads the pictures."""
    steps: list[tuple[Key, Callable[[str], str]]] = [
        *((pattern, expand) for pattern in PATHS),
        *((pattern, partial(_markdown, files, pictures)) for pattern in TEXTS),
        (("report", "logo"), partial(_logo, files.folder)),
        (("report", "word_template"), partial(_existing_file, files.folder)),
        (("report", "templates"), partial(_existing_folder, files.folder)),
        (("model", "file"), partial(_existing_file, files.folder)),
        (("challenger", "file"), partial(_existing_file, files.folder)),
    ]
    faults: dict[Key, str] = {}
    for pattern, step in steps:
        for holder, key in texts_at(tree, pattern):
            name = str(key[-1])
            try:
                holder[name] = step(holder[name])
            except (ConfigError, OSError) as error:
                faults.setdefault(key, str(error))
    return list(faults.items())


def _existing_file(folder: Path, path: str) -> str:
    if not (folder / path).is_file():
        raise ConfigError(f"there is no file {folder / path}.")
    return path


def _existing_folder(folder: Path, path: str) -> str:
    if not (folder / path).is_dir():
        raise ConfigError(f"there is no folder {folder / path}.")
    return path


def _logo(folder: Path, path: str) -> str:
    kind = Path(_existing_file(folder, path)).suffix.lower()
    if kind not in (".png", ".jpg", ".jpeg", ".svg"):
        raise ConfigError("must be a PNG, JPEG or SVG file.")
    read_picture(folder / path)
    if kind != ".svg":
        with Image.open(folder / path) as image:
            if image.mode == "CMYK":
                raise ConfigError("is in CMYK, which the archival PDF cannot hold. Save it as RGB.")
    return path


def _markdown(files: Files, pictures: PictureFiles, text: str) -> str:
    path = expand(text) if _names_a_file(text, files.folder) else ""
    text = files.text(path) if path else text
    pictures.read(text, Path(path).parent)
    return text


def _names_a_file(text: str, folder: Path) -> bool:
    if not text.lower().endswith(".md") or "\n" in text or len(text) > 250:
        return False
    # A sentence, too, may end with a file's name.
    return " " not in text or (folder / text).is_file() or "${" in text
