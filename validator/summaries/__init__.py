"""What the passes over rows give. A summary is gathered only if a check needs it."""
