"""Finds the header row and the config's columns in it, and knows a total row by its label."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from validator.config.spelling import closest, name_key, quoted
from validator.errors import DataError
from validator.text import listing

Wanted = Mapping[str, str]  # a column's name in the config: the key that names it

SEARCHED_ROWS = 100
_TOTAL = re.compile(r"(.+ |sub-?)?totals?:?|(sum|summe|gesamt(summe|ergebnis)?|totaal|totale|total général):?")


def fitness(row: Sequence[object], wanted: Wanted) -> tuple[int, int]:
    """How well a row would do as the header. The first that holds every wanted name is it.

    Short of that, the row with the most words is the best guess, for `init` and for the message.
    """
    names = {name_key(str(cell)) for cell in row}
    found = sum(name_key(name) in names for name in wanted)
    return found, 0 if wanted and found == len(wanted) else sum(name[:1].isalpha() for name in names)


def holds_all(row: Sequence[object], wanted: Wanted) -> bool:
    return bool(wanted) and fitness(row, wanted)[0] == len(wanted)


def locate(header: Sequence[str], wanted: Wanted, source: str, certain: bool = True) -> dict[str, int]:
    """Each wanted column's position. `certain` is False where the header could be a row of data."""
    positions = defaultdict(list)
    for position, name in enumerate(header):
        positions[name_key(name)].append(position)
    if not wanted:
        return {header[found[0]].strip(): found[0] for key, found in positions.items() if key}
    located, faults = {}, []
    for name, key in wanted.items():
        found = positions.get(name_key(name), [])
        if len(found) > 1:
            found = [position for position in found if header[position].strip() == name] or found
        if len(found) == 1:
            located[name] = found[0]
        elif found:
            places = listing(position + 1 for position in found)
            faults.append(f"{source}: columns {places} are all named {quoted(name)}. Rename all but one.")
        else:
            match = closest(name, header) if len(faults) < 20 else None
            hint = f" Did you mean {quoted(match)}?" if match else ""
            faults.append(f"{source} has no column {quoted(name)}, which `{key}` names.{hint}")
    if not faults:
        return located
    near = fitness(header, wanted)[0] or any("Did you mean" in fault for fault in faults)
    figures = any(re.fullmatch(r"[-+]?[\d.,]+%?", name.strip()) for name in header)  # a borrower's row, not to be shown
    if certain or (near and not figures):
        last = f"Its columns are {listing((quoted(name) for name in header if name.strip()), 30)}."
    else:
        last = f"None of its first {SEARCHED_ROWS} rows holds these names. Check the header, and dataset.separator."
    raise DataError("\n".join([*faults[:20], last]))


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(name_key(label)))


def refuse_total(last_row: Sequence[object], place: str) -> None:
    label = next((text for cell in last_row if (text := str(cell).strip())), "")
    if is_total(label):
        word = quoted(label.split()[-1])  # the rest could be a borrower's name
        raise DataError(f"{place}: the last row is a total ({word}), which would count as data. Delete it.")
