"""Whether the rows and the score can be taken as they are."""
