"""The score against other models."""
