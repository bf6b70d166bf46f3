"""The search for pockets of the book in which the probability is wrong."""
