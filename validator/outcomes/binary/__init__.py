"""An outcome that is an event or a non-event."""
