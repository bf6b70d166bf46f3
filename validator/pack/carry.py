"""Keeps each model's latest pack within a batch's folder, so that a model that misses a batch keeps its history."""

import os
from pathlib import Path

from validator.pack import MANIFEST, RESULTS
from validator.pack.manifest import read_manifest
from validator.pack.swap import locked, swap

EARLIER = "_earlier"  # the folder of the packs that an earlier batch made


def latest_packs(batch: Path) -> dict[str, Path]:
    """By the config's stem: the pack that this batch made or the one that it carried, whichever is later."""
    folders = [*sorted(batch.glob(f"{EARLIER}/*")), *sorted(batch.iterdir())]
    packs = [folder for folder in folders if os.access(folder, os.X_OK) and _files(folder)]  # lost+found is closed
    return {pack.name: pack for pack in sorted(packs, key=_age_order)}


def _age_order(pack: Path) -> tuple[bool, str]:
    """One that cannot be dated comes last, so that it is refused and not passed over."""
    manifest = read_manifest(pack)
    return manifest is None, manifest.run.created if manifest else ""


def carry(pack: Path, batch: Path) -> None:
    """Copy it as it is. One that was altered is then still refused, and does not pass for no history at all."""
    if pack.parent.resolve() in (batch.resolve(), batch.resolve() / EARLIER):
        return
    copy = batch / EARLIER / pack.name
    with locked(copy):
        swap(copy, _files(copy), {name: (pack / name).read_bytes() for name in _files(pack)})


def drop_carried(stem: str, batch: Path) -> None:
    """For a model that now has a pack of its own in the batch."""
    copy = batch / EARLIER / stem
    if not copy.is_dir():
        return
    with locked(copy):
        swap(copy, _files(copy), {})
    for folder in (copy, copy.parent):
        if not any(folder.iterdir()):
            folder.rmdir()


def _files(folder: Path) -> list[str]:
    manifest = read_manifest(folder)
    names = [*manifest.outputs, MANIFEST] if manifest else [RESULTS, MANIFEST]
    return [name for name in names if (folder / name).is_file()]
