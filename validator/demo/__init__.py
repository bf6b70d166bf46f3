"""A synthetic portfolio and its config, for each type of model."""

from pathlib import Path

from validator.demo.lifetime import write_vintages
from validator.demo.loans import write_loans
from validator.demo.losses import write_ccf, write_ead, write_lgd
from validator.demo.provisions import write_provisions

WRITERS = {
    "pd": write_loans,
    "lgd": write_lgd,
    "ccf": write_ccf,
    "amount": write_ead,
    "lifetime_pd": write_vintages,
    "ecl": write_provisions,
}


def write_demo(folder: Path, model_type: str = "pd") -> Path:
    """Writes the data and config.yaml, and returns the config's path."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(WRITERS[model_type](folder), encoding="utf-8")
    return folder / "config.yaml"
