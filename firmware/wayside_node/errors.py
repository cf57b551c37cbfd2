"""The error that all three packages raise for bad input."""


class WaysideError(ValueError):
    """Bad input. The message names the file, the place and the cure."""
