"""Checks of the model itself: replication, a scorecard on its own bins, and probes."""
