"""Performance by segment and over time."""
