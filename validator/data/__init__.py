"""From sources to summaries: reading, normalising and the passes over rows."""
