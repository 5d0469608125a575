"""Keys from a terminal as they are pressed, or answers from a pipe a line at a time."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

ENTER = "\n"
_MAX_ANSWER_LENGTH = 40


class Keyboard:
    """Reads the player's input. Reading past the end of input raises `EOFError`."""

    def __init__(self) -> None:
        self.is_terminal = sys.stdin is not None and sys.stdin.isatty()
        self._pending: deque[str] = deque()

    @contextmanager
    def single_keys(self) -> Iterator[None]:
        """Turn off line editing and echo. Ctrl-C still interrupts."""
        if not self.is_terminal or sys.platform == "win32":
            yield
            return
        import termios
        import tty

        saved = termios.tcgetattr(sys.stdin)
        tty.setcbreak(sys.stdin)
        try:
            yield
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, saved)

    def key(self, words: Mapping[str, str]) -> str:
        """Read one key. A piped line may also hold several keys, or a key's word in `words`."""
        if self.is_terminal:
            return self._press().lower()
        if not self._pending:
            line = self._line().strip().lower()
            for key, word in words.items():
                if line == word:
                    return key
            if not line or not set(line) <= set(words):
                return line or ENTER
            self._pending.extend(line)
        return self._pending.popleft()

    def line(self, shortcuts: str, echo: Callable[[str], None]) -> str:
        """Read text up to Enter. A first key that is in `shortcuts` is returned at once."""
        if not self.is_terminal:
            self._pending.clear()
            line = self._line()
            return " " if line.isspace() and " " in shortcuts else line.strip()[:_MAX_ANSWER_LENGTH]
        typed = ""
        while (key := self._press()) != ENTER:
            if not typed and key.lower() in set(shortcuts):
                return key.lower()
            if key in ("\x7f", "\b"):
                typed = typed[:-1]
            elif key.isprintable():
                typed = (typed + key)[:_MAX_ANSWER_LENGTH]
            echo(typed)
        return typed.strip()

    def _line(self) -> str:
        line = sys.stdin.readline() if sys.stdin else ""
        if not line:
            raise EOFError
        return line.rstrip("\r\n").lstrip("\ufeff")

    def _press(self) -> str:
        while not self._pending:
            if sys.platform == "win32":
                import msvcrt

                text = msvcrt.getwch()
                if text in "\x00\xe0":  # There, an arrow key is one of these and a letter.
                    text = "\x1b" + msvcrt.getwch()
            else:
                text = os.read(sys.stdin.fileno(), 256).decode(errors="ignore") or "\x04"
            if not text.startswith("\x1b"):  # An arrow key would read as letters.
                self._pending.extend(text.replace("\r", ENTER))
        key = self._pending.popleft()
        if key == "\x03":
            raise KeyboardInterrupt
        if key in "\x04\x1a":
            raise EOFError
        return key
