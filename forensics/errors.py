class ForensicsError(Exception):
    """The job could not be done. The message names the cause and is meant for the user."""
