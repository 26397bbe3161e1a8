"""What a message may show of a patient's row."""

import re

MIN_CELL_SIZE = 11  # a value that fewer patients share may identify one of them
_MAX_SHAPE_LENGTH = 40


def mask_cell(cell: str) -> str:
    """Return `cell` with each letter replaced by `a` and each digit by `#`."""
    return re.sub(r"[^\W\d_]", "a", re.sub(r"\d", "#", cell[:_MAX_SHAPE_LENGTH]))
