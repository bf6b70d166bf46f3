"""From files, databases and DataFrames to normalised rows.

A reader gives a `Table` of raw parts. `survey` looks at the first rows and fixes a `Plan` for reading each column,
and `normalise` applies that plan to every part, refusing any cell that contradicts it.
"""

from validator.sources.source import open_sources

__all__ = ["open_sources"]
