"""Report the progress of one long statement."""

import logging
import threading
from collections.abc import Callable

from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.warehouse.sql import Connection, execute

logger = logging.getLogger(__name__)

_POLL_INTERVAL_SECONDS = 0.5


def execute_with_progress(
    connection: Connection, sql: str, description: str, /, **parameters: object
) -> None:
    """Execute `sql`. If it outlasts one poll interval, log `description` and show a bar."""
    finished = threading.Event()
    poller = threading.Thread(
        target=_report_progress, args=(connection.query_progress, description, finished)
    )
    execute(connection, "SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    poller.start()
    try:
        execute(connection, sql, **parameters)
    finally:
        finished.set()
        poller.join()


def _report_progress(
    get_percentage: Callable[[], float], description: str, finished: threading.Event
) -> None:
    if finished.wait(_POLL_INTERVAL_SECONDS):
        return
    logger.info("%s...", description)
    reported_percentage = 0.0
    with show_progress_bar(description, 100) as advance:
        while not finished.wait(_POLL_INTERVAL_SECONDS):
            percentage = max(reported_percentage, get_percentage())
            advance(percentage - reported_percentage)
            reported_percentage = percentage
