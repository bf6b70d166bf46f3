"""The rating scale."""
