"""Reading cells as numbers, dates and labels."""
