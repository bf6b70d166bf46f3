"""Decisions at cut-offs."""
