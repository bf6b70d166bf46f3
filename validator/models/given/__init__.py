"""The model that the user gives: reading its file, and scoring rows with it."""
