"""The logistic regression of the outcome on the features."""
