"""Summaries of every row, with an outcome or without. They know no kind of outcome."""
