"""The summaries that only a continuous outcome has."""
