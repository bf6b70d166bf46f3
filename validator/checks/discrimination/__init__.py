"""How well the score ranks."""
