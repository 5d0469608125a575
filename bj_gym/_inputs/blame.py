"""Finds the place of an error that came through a user's own code."""

import traceback
from pathlib import Path

USERS_FILES: set[str] = set()


def blame(error: BaseException) -> str | None:
    """An error in one line, with its place, if it came through a user's code."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in USERS_FILES]
    if not frames:
        return None
    where = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}"
    return f"{where}: {type(error).__name__}: {error}"
