"""The page that lists every model of a batch."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from validator.render.templating import fill
from validator.results import Branding

ORDER = ["error", "fail", "warn", "not_assessed", "info", "pass"]


def render_inventory(inventory: Mapping[str, Any]) -> str:
    """The gravest first. A run that made no verdict counts as an error."""
    models = [{**model, "status": model["verdict"] or "error"} for model in inventory["models"]]
    models.sort(key=lambda model: ORDER.index(model["status"]))
    counts = list(Counter(model["status"] for model in models).items())
    context = {"created": inventory["created"], "models": models, "counts": counts, "accent": Branding().colour}
    return fill("inventory.html", context)
