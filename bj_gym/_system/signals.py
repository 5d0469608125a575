"""Handles Ctrl-C, SIGTERM and SIGHUP alike: save what can be saved, and stop."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

INTERRUPTED = 130
"""The exit status after an interrupt."""


@contextmanager
def on_stop_signals(handle: Callable[[], None]) -> Iterator[None]:
    """Call `handle` on SIGINT, SIGTERM or SIGHUP within the block, if on the main thread."""
    signums = []
    if threading.current_thread() is threading.main_thread():
        signums += [signal.SIGINT, signal.SIGTERM]
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signums.append(signal.SIGHUP)  # Under nohup it stays ignored.
    previous = [signal.signal(signum, lambda *_: handle()) for signum in signums]
    try:
        yield
    finally:
        for signum, handler in zip(signums, previous, strict=True):
            signal.signal(signum, signal.SIG_DFL if handler is None else handler)


@contextmanager
def ignoring_ctrl_c() -> Iterator[None]:
    """Ignore SIGINT within the block, so that a process which is started there ignores it too."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def quiet_start() -> None:
    """In the `bj-gym` command, make Ctrl-C during imports exit without a traceback."""
    command = sys.orig_argv[1:3]
    if command == ["-m", "bj_gym"] or Path(*command[:1]).stem == "bj-gym":
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
        sys.unraisablehook = _stop_if_interrupted


def _stop_if_interrupted(event: "sys.UnraisableHookArgs") -> None:
    """Exit on a Ctrl-C inside a compiler callback, which Python would print and then ignore."""
    if event.exc_type is KeyboardInterrupt:
        os._exit(INTERRUPTED)
    sys.__unraisablehook__(event)
