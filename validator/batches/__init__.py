"""Batches of normalised rows: what the sources give and the passes read."""
