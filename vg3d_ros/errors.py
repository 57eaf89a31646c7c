"""The exception that separates invalid input from a defect in this package."""


class InputError(ValueError):
    """A file, argument or configuration from the caller is invalid. The message names the cause and the remedy."""
