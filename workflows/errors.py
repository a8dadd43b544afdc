"""The one exception that is meant for the user's eyes."""


class LabError(Exception):
    """Its message names the cause and any fix, and is shown with no traceback."""
