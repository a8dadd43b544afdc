"""The one exception that is meant for the user's eyes."""


class LabError(Exception):
    """Its message names the cause and, where there is one, the fix. It is shown with no traceback."""
