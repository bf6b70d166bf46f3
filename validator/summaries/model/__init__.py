"""Summaries of the given model: its scores against the data's, probes of it, and a scorecard's points."""
