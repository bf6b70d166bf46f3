"""Documents made from `Results` alone."""
