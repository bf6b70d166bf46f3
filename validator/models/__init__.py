"""What turns inputs into scores."""
