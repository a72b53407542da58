"""The errors that a user can mend."""

import errno

# Python and Arrow give a thread that finds no room for its stack no error type of its own.
_NO_THREAD = ("can't start new thread", "Failed to launch worker thread")


class UserError(ValueError):
    """Its message names the cause and the remedy; the command line prints it with no traceback."""


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    return any(words in str(error) for words in _NO_THREAD)
