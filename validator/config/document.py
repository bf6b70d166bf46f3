"""Strict YAML. Every value stays the text that was typed, and every key remembers its line.

The settings' own types decide what is a number or a flag, so 1e-3, NO, yes, 010 and 3.10 hold no surprises.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from validator.config.spelling import quoted
from validator.errors import ConfigError

Key = tuple[str | int, ...]
Fault = tuple[Key, str]

MOST_BYTES = 1_000_000
MOST_DEPTH = 20
MOST_VALUES = 50_000  # with aliases written out
NULLS = ("", "~", "null", "Null", "NULL")
HINTS = {
    "escape": "Put a path with backslashes in single quotes, or use forward slashes.",
    "hexdecimal": "Put a path with backslashes in single quotes, or use forward slashes.",
    "cannot start any token": "Indent with spaces, not tabs, and put a value that starts with %, @ or ` in quotes.",
    "tab character": "Indent with spaces, not tabs.",
    "mapping values": "Check the indentation, and put a value that holds ': ' in quotes.",
}


@dataclass
class Document:
    """Mappings, lists, texts and None."""

    name: str
    tree: Any = None
    lines: dict[Key, int] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    set_keys: list[Key] = field(default_factory=list)

    def line(self, key: Key) -> int:
        """The line of this key or of the nearest one above it; 0 if there is none."""
        return next((self.lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self.lines), 0)

    def messages(self) -> list[str]:
        messages = []
        for key, problem in sorted(self.faults, key=lambda fault: self.line(fault[0])):
            place = f"{self.name}, line {self.line(key)}" if self.line(key) else self.name
            if key and any(key[: len(other)] == other[: len(key)] for other in self.set_keys):
                place = f"{self.name} with --set"
            dotted = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in key)[1:200]
            messages.append(": ".join(filter(None, [place, dotted, problem])))
        return list(dict.fromkeys(messages))

    def set(self, setting: str) -> None:
        """Applies KEY=VALUE."""
        dotted, equals, text = setting.partition("=")
        steps = dotted.strip().split(".")
        if not equals or not all(steps) or len(steps) > MOST_DEPTH:
            raise ConfigError("--set takes KEY=VALUE, such as --set thresholds.auc.pass.at_least=0.75")
        node = self.tree
        for depth, step in enumerate(steps[:-1], 1):
            if node.get(step) is None:
                node[step] = {}
            elif not isinstance(node[step], dict):
                raise ConfigError(f"--set {dotted}: {'.'.join(steps[:depth])} has no keys. Set all of it instead.")
            node = node[step]
        # On a command line, #1f3a5f and %d/%m/%Y are values.
        value = Document("", text) if text.startswith(("#", "%")) else parse(text, f"--set {dotted}")
        node[steps[-1]] = value.tree
        self.faults += [((*steps, *key), problem) for key, problem in value.faults]
        self.set_keys.append(tuple(steps))


class _Copier:
    """Copies a tree of Python values as texts, within the limits. It also writes aliases out."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.values = 0

    def count(self, depth: int) -> None:
        self.values += 1
        if depth > MOST_DEPTH:
            raise ConfigError(f"{self.name} is nested more than {MOST_DEPTH} levels deep, which is the limit.")
        if self.values > MOST_VALUES:
            raise ConfigError(
                f"{self.name} has more than {MOST_VALUES:,} values, aliases included, which is the limit."
            )

    def copy(self, value: object, depth: int) -> Any:
        self.count(depth)
        if isinstance(value, Mapping):
            return {str(key): self.copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, Iterable) and not isinstance(value, str | bytes):
            items = [self.copy(item, depth + 1) for item in value]
            return sorted(items, key=str) if isinstance(value, set | frozenset) else items
        if isinstance(value, bool):
            return str(value).lower()
        return None if value is None else str(value)


class _Builder(_Copier):
    """Builds a document from the parser's events, so that limits apply before anything large exists."""

    def __init__(self, text: str, name: str) -> None:
        super().__init__(name)
        self.events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self.document = Document(name)
        self.anchors: dict[str, Any] = {}

    def refuse(self, event: Any, problem: str) -> ConfigError:
        return ConfigError(f"{self.name}, line {event.start_mark.line + 1}: {problem}")

    def build(self) -> Document:
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                tree = self.node(event, ())
                if tree is not None and self.document.tree is not None:
                    raise self.refuse(event, "a second YAML document starts here. Keep one to a file.")
                self.document.tree = self.document.tree if tree is None else tree
        return self.document

    def node(self, event: Any, key: Key) -> Any:
        self.count(len(key))
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refuse(event, f"*{event.anchor} refers to no finished anchor. Put text in quotes.")
            return self.copy(self.anchors[event.anchor], len(key))
        if event.tag and not re.fullmatch("tag:yaml.org,2002:(str|int|float|bool|map|seq)", event.tag):
            raise self.refuse(event, "YAML tags are not read. Put a value that starts with ! in quotes.")
        if isinstance(event, yaml.ScalarEvent):
            value = None if event.implicit[0] and event.value in NULLS else event.value
        elif isinstance(event, yaml.MappingStartEvent):
            value = self.mapping(key)
        else:
            value = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                self.document.lines[*key, len(value)] = item.start_mark.line + 1
                value.append(self.node(item, (*key, len(value))))
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def mapping(self, key: Key) -> dict[str, Any]:
        own: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise self.refuse(event, "a key must be a plain name. Put a value that starts with { or [ in quotes.")
            here = (*key, event.value)
            if event.value in own:
                problem = f"is given twice, on line {self.document.lines[here]} and line {line}. Keep one."
                self.document.faults.append((here, problem))
            self.document.lines[here] = line
            own[event.value] = self.node(next(self.events), here)
        shared = own.pop("<<", [])
        for other in shared if isinstance(shared, list) else [shared]:
            if not isinstance(other, dict):
                raise self.refuse(event, f"<< merges mappings, not {quoted(other)}.")
            own |= {name: value for name, value in other.items() if name not in own}
        return own


def parse(text: str, name: str) -> Document:
    if text.startswith("{"):  # JSON escapes a rare character as a surrogate pair, which YAML has not
        text = re.sub(r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", lambda pair: json.loads(f'"{pair[0]}"'), text)
    try:
        return _Builder(text, name).build()
    except yaml.MarkedYAMLError as error:
        # The parser's own message quotes the line, which could hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        start = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        hint = next((hint for cause, hint in HINTS.items() if cause in str(error.problem)), "")
        if re.search("(?m)(^ *|[:-])\xa0", text):
            hint = "Retype the no-break spaces, which come from pasting, as plain ones."
        hint = hint or "Check the indentation, brackets and quotes."
        raise ConfigError(f"{name}{line}: not valid YAML: {error.problem}{start}. {hint}") from None
    except (yaml.YAMLError, UnicodeError):
        raise ConfigError(f"{name} holds characters that are not text. Save it as UTF-8.") from None


def from_mapping(mapping: Mapping[str, Any], name: str) -> Document:
    return Document(name, _Copier(name).copy(mapping, 0))
