"""A JSON Schema of the config, for editors."""

from collections.abc import Mapping
from typing import Any

from validator.config.faults import COMMENTED
from validator.config.model import Config
from validator.config.settings import Settings
from validator.config.thresholds import BANDS, BOUNDS, Rules

TEXT = ["string", "number", "boolean"]  # YAML editors type 3.1 and true, which the loader keeps as text


def schema(rules: Mapping[str, Rules]) -> dict[str, Any]:
    root = _as_typed(Config.model_json_schema())
    del root["$defs"]["Score"]["required"]  # horizons may stand for its column
    classes = [one for base in Settings.__subclasses__() for one in (base, *base.__subclasses__())]
    short_keys = {settings.__name__: settings.short for settings in classes}
    for name, definition in root["$defs"].items():
        if short := short_keys.get(name):
            root["$defs"][name] = {"anyOf": [definition["properties"][short], definition]}
    check = {"enum": list(rules)}
    reasons = {"type": "object", "propertyNames": check, "additionalProperties": {"type": ["string", "null"]}}
    forms = {
        "thresholds": _closed({name: _threshold(name, rule.defaults) for name, rule in rules.items()}),
        "skip": {"anyOf": [check, {"type": "array", "items": check}, reasons]},
    }
    for name, form in forms.items():
        root["properties"][name] = {"description": root["properties"][name]["description"], **form}
    root["$defs"]["OverrideEntry"]["properties"]["check"] |= check
    root["$defs"]["Review"]["properties"]["comments"]["propertyNames"] = {"enum": list(COMMENTED)}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Model validation config", **root}


def _as_typed(node: Any) -> Any:
    """Pydantic's schema, widened to what users may type: a number for a text, and one item for a list."""
    if isinstance(node, list):
        return [_as_typed(item) for item in node]
    if not isinstance(node, dict):
        return node
    settings = {name: _as_typed(value) for name, value in node.get("properties", {}).items()}  # one is called title
    node = {name: settings if name == "properties" else _as_typed(value) for name, value in node.items()}
    node.pop("title", None)
    if isinstance(node.get("default"), dict | list):
        del node["default"]
    if node.get("type") == "string" and "enum" not in node:
        node["type"] = TEXT
    if node.get("type") == "array":
        description = {"description": node.pop("description")} if "description" in node else {}
        return description | {"anyOf": [node["items"], node]}
    return node


def _closed(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _threshold(name: str, default: object) -> dict[str, Any]:
    if name in BANDS:
        return _closed({bound: {"type": ["number", "null"]} for bound in BOUNDS}) | {"default": default}
    if isinstance(default, Mapping):
        return _closed({key: _threshold(key, value) for key, value in default.items()})
    kinds = {bool: "boolean", int: "integer", float: "number", str: "string"}
    return {"type": kinds.get(type(default), ["number", "null"]), "default": default}
