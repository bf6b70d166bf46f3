"""Statistics of the time to an event, where some rows are not followed to the end."""
