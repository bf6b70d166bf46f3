"""From files, databases and DataFrames to normalised rows.

A reader in `formats` gives a `RawTable` of raw parts. `survey` looks at the first rows and fixes a `Plan` for reading
each column. `normalise` applies that plan to every part, refusing any cell that contradicts it, and `totals` finds
the faults that only all the parts together show. Outcomes are left to their kind's `Decoder`.
"""

from validator.sources.source import open_sources

__all__ = ["open_sources"]
