"""Exceptions, warnings and progress."""

from __future__ import annotations

import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import Self

    from ._types import Progress

# Shorter calls print no progress.
PROGRESS_DELAY_SECONDS = 1.0


class Error(Exception):
    """Invalid input, or a failure to learn. `file` and `line` are its location, if it has one."""

    __module__ = "statelearn"
    file: str | None = None
    line: int | None = None


class StatelearnWarning(UserWarning):
    """Suspicious input, a detected trace id, or a run that stopped early."""

    __module__ = "statelearn"


def create_error(message: str, file: str | None, line: int | None) -> Error:
    """Create the exception for an error of the extension module."""
    error = Error(rename_flags(message))
    error.file, error.line = file, line
    return error


def rename_flags(message: str) -> str:
    """Replace each option such as `--trace-id` outside backticks by its keyword argument."""
    import re

    return re.sub(
        r"`[^`]*`|(?<!\S)--([a-z][a-z-]*)",
        lambda match: f"`{match[1].replace('-', '_')}`" if match[1] else match[0],
        message,
    )


class Listener:
    """Receives the progress and the warnings of one call, for which it is a context manager."""

    def __init__(self, progress: Progress = False) -> None:
        self._progress = progress
        self._start_time = time.monotonic()
        self._line_width = 0
        self._messages: list[str] = []

    def add_warning(self, message: str) -> None:
        self._messages.append(message)

    def show_progress(self, text: str) -> None:
        if callable(self._progress):
            self._progress(text)
            return
        if self._progress is None:
            is_terminal = sys.stderr is not None and sys.stderr.isatty()
            self._progress = is_terminal or "ipykernel" in sys.modules
        if self._progress and time.monotonic() - self._start_time >= PROGRESS_DELAY_SECONDS:
            self._line_width = max(self._line_width, len(text))
            print(f"\r{text:{self._line_width}}", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        if self._line_width:
            print(f"\r{'':{self._line_width}}\r", end="", file=sys.stderr, flush=True)
        for message in self._messages:
            import warnings

            warnings.warn(rename_flags(message), StatelearnWarning, stacklevel=3)
