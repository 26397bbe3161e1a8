"""The interface of a record format."""

from collections.abc import Callable
from dataclasses import dataclass

from pyrepurpose.ingest.ehr.export import Export
from pyrepurpose.ingest.ehr.staging import Staging


@dataclass(frozen=True)
class FormatAdapter:
    """How to detect and read one format.

    Attributes:
        name: The value of `--format`.
        expected_input: The format's tables or files, for error messages.
        matches_export: Returns whether an export is in this format.
        stage_tables: Creates the source views that `create_staging.sql` describes.
    """

    name: str
    expected_input: str
    matches_export: Callable[[Export], bool]
    stage_tables: Callable[[Staging], None]
