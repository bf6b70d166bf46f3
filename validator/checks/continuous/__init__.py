"""The checks of an LGD, a CCF or an amount. Each is shown in the area that it belongs to."""
