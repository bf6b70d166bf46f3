"""What all settings share: their base class, and the types and short forms of their values."""

import re
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("cannot be blank")
    return text.strip()


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError("takes the name of an environment variable, such as WAREHOUSE_URL, and never its value")
    return name


Many = Annotated[list[T], BeforeValidator(_listed)]  # one item needs no brackets
Name = Annotated[str, AfterValidator(_filled)]
Variable = Annotated[str, AfterValidator(_variable)]


def key(default: Any, description: str, **limits: Any) -> Any:
    """A setting with the description that editors show. A default of `...` makes it required."""
    return Field(default, description=description, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    short: ClassVar[str | None] = None  # the key that a bare value stands for
