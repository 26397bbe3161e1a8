"""The entry point: handles signals, and prints errors as messages."""

import io
import logging
import signal
import sys
import threading

from pyrepurpose.api.errors import describe_system_error
from pyrepurpose.cli.app import app
from pyrepurpose.cli.context import Invocation
from pyrepurpose.core.errors import UserError
from pyrepurpose.core.logging import log_to_stderr

logger = logging.getLogger(__name__)

_interrupted = threading.Event()  # libraries convert KeyboardInterrupt to their own exceptions


def main() -> None:
    """Run the command in `sys.argv`."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):  # SIGTERM cleans up as Ctrl-C does
        signal.signal(signal_number, _raise_interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a scheduler's locale may not encode µ
        sys.stdout.reconfigure(encoding="utf-8")
    invoke(sys.argv[1:])


def invoke(arguments: list[str]) -> None:
    """Run the command line `arguments`. It always raises `SystemExit`, unless it has a bug."""
    invocation = Invocation()
    with log_to_stderr():
        try:
            app(arguments, prog_name="pyrepurpose", obj=invocation)
        except Exception as error:
            message = _format_error(error, invocation)
            if message is None:
                raise
            logger.error(f"Error: {message}")
            sys.exit(1)


def _raise_interrupt(*_: object) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


def _format_error(error: Exception, invocation: Invocation) -> str | None:
    """The API has translated its own errors. This adds interrupts and failures to print."""
    if isinstance(error, UserError) and not _interrupted.is_set():
        return str(error)
    description = "Interrupted." if _interrupted.is_set() else describe_system_error(error)
    if description and invocation.snapshot:
        return f"{description} {invocation.snapshot.describe_state()}"
    return description
