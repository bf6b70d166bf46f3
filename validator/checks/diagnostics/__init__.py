"""The regression on the features."""
