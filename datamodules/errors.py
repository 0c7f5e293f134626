class DataError(ValueError):
    """A fault in a user's file or corpus settings. The message names the place and the cause."""
