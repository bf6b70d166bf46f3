"""Checks of a lifetime PD, horizon by horizon."""
