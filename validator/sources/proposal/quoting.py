"""Users' text as YAML."""

import json
import re
from collections.abc import Iterable


def yaml_text(text: str) -> str:
    plain = re.fullmatch(r"[\w/]([\w ./-]*\w)?", text) and text.lower() != "null"
    return text if plain else re.sub("[\x7f-\x9f\u2028\u2029]", " ", json.dumps(text, ensure_ascii=False))


def yaml_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(yaml_text, texts))}]"
