"""The value that `publish_results` and `write_report` return."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class PublicationReport:
    """What one output omits, and whether its results are current.

    Attributes:
        path: The file or directory that was written.
        is_stale: Whether a refresh was due, now or when held-back results were released.
        is_held_back: Whether the results that depend on records are those of the last release.
        suppressed_counts: The number of items suppressed for 1 to 10 patients, by category, such
            as "drug effects". Categories with none are omitted. Empty if `is_held_back`.
        unknown_drug_count: The number of drug names held back because no vocabulary has them.
        hold_back_notice: The explanation for readers of the output if `is_held_back`, else None.
    """

    path: Path
    is_stale: bool
    is_held_back: bool
    suppressed_counts: Mapping[str, int]
    unknown_drug_count: int
    hold_back_notice: str | None
