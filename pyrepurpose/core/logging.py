"""Control the `pyrepurpose` logger. Each module logs to a child of it."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pyrepurpose.core.text import replace_control_characters

_PACKAGE_LOGGER = logging.getLogger("pyrepurpose")


class _TerminalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(replace_control_characters, record.getMessage().split("\n")))


@contextmanager
def log_to_stderr() -> Iterator[None]:
    """Print messages of level INFO and above to standard error, without control characters."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_TerminalFormatter())
    _PACKAGE_LOGGER.addHandler(handler)
    try:
        with _set_level(logging.INFO):
            yield
    finally:
        _PACKAGE_LOGGER.removeHandler(handler)


@contextmanager
def suppress_logging() -> Iterator[None]:
    """Discard messages below the level ERROR, and hide progress bars."""
    with _set_level(logging.ERROR):
        yield


@contextmanager
def _set_level(level: int) -> Iterator[None]:
    previous_level = _PACKAGE_LOGGER.level
    _PACKAGE_LOGGER.setLevel(level)
    try:
        yield
    finally:
        _PACKAGE_LOGGER.setLevel(previous_level)
