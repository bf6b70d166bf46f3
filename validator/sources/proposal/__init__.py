"""The parts of the config that `init` proposes."""
