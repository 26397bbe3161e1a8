"""Exceptions that are reported as messages, without a traceback."""

import difflib
from collections.abc import Iterable

_MAX_NAME_LENGTH = 200  # difflib is quadratic in the length


class UserError(Exception):
    """Invalid input that the user can correct.

    The message names the file, the location and the correction. It contains no patient data.
    """


class InsufficientDataError(Exception):
    """Raised by a stage that has too little data to run. The refresh skips that stage."""


def find_nearest_names(
    name: str, candidates: Iterable[str], limit: int = 5, min_similarity: float = 0.3
) -> list[str]:
    """Return up to `limit` of `candidates`, most similar to `name` first.

    `min_similarity` is a difflib ratio in [0, 1].
    """
    return difflib.get_close_matches(name[:_MAX_NAME_LENGTH], candidates, limit, min_similarity)


def format_nearest_names(name: str, candidates: Iterable[str]) -> str:
    """Return the sentence of an error message that suggests `candidates` similar to `name`."""
    return f"Nearest: {', '.join(find_nearest_names(name, candidates)) or 'none'}."
