"""Finds the line of a user's own code that an exception passed through."""

import traceback
from pathlib import Path

USERS_FILES: set[str] = set()


def blame(error: BaseException) -> str | None:
    """Describe an exception in one line, with the user's file and line; None if there is none."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in USERS_FILES]
    if not frames:
        return None
    where = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}"
    return f"{where}: {type(error).__name__}: {error}"
