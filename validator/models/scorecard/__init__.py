"""A table of points: its bins as each tool writes them, and the card that they make."""
