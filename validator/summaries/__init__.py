"""What the passes over rows give. Each module declares one summary, which is gathered only if a check needs it."""
