"""The base class of errors that are shown to the user."""


class BioguiError(Exception):
    """An error that the user can correct. The message names the cause and is shown without a traceback."""
