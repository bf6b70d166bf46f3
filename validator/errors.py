"""The errors that a user can meet. Each message names the place, the cause and the likely fix."""


class InputError(ValueError):
    """The config or the data cannot be used. The command exits 2."""


class ConfigError(InputError):
    """A fault in the config or a file that it names."""


class DataError(InputError):
    """A fault in a data set."""


class OutputError(RuntimeError):
    """A requested file could not be made. The command exits 3."""


class Undefined(Exception):
    """A statistic does not exist for this data. The message is the reason, as a clause."""
