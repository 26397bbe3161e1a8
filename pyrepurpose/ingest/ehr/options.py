"""The options of `load ehr`."""

from dataclasses import dataclass, field

from pyrepurpose.readers.cell_parsing import ParseOptions
from pyrepurpose.readers.overrides import ColumnOverrides
from pyrepurpose.readers.text import DEFAULT_ENCODING


@dataclass(frozen=True)
class RecordOptions:
    """How to read and validate an export.

    Attributes:
        conventions: The date order and decimal separator, for files that leave them ambiguous.
        overrides: The options `--column` and `--ignore-column`.
        encoding: The encoding of text files.
        partial: Store the valid rows even if most or all rows are dropped.
        different_patients: Ids shared with another export belong to different people.
    """

    conventions: ParseOptions = field(default_factory=ParseOptions)
    overrides: ColumnOverrides = field(default_factory=ColumnOverrides)
    encoding: str = DEFAULT_ENCODING
    partial: bool = False
    different_patients: bool = False
