"""Whether the probabilities are right."""
