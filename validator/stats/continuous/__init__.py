"""Statistics of a continuous outcome y against its estimate p. The error d is y − p."""
