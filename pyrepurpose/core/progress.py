"""Progress bars on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pyrepurpose.core.text import replace_control_characters

logger = logging.getLogger(__name__)


@contextmanager
def show_progress_bar(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar by an amount of `total`.

    The bar is drawn only on a terminal, and only while messages of level INFO are enabled.
    """
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    is_visible = console.is_terminal and logger.isEnabledFor(logging.INFO)
    with Progress(console=console, transient=True, disable=not is_visible) as progress:
        task = progress.add_task(escape(replace_control_characters(description)), total=total)
        yield lambda amount: progress.advance(task, amount)
