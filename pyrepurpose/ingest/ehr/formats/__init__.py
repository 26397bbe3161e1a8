"""One `FormatAdapter` for each format of health records."""

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.ehr.export import Export, TableFile
from pyrepurpose.ingest.ehr.formats import csv_layout, fhir, meds, mimic, omop, synthea

# In order of detection. The csv layout follows the other tabular formats, as its names are generic.
ADAPTERS = {
    adapter.name: adapter
    for adapter in (
        omop.ADAPTER,
        mimic.ADAPTER,
        synthea.ADAPTER,
        csv_layout.ADAPTER,
        fhir.ADAPTER,
        meds.ADAPTER,
    )
}
_MAX_LISTED_FILES = 8
_MAX_TABLE_FILES = 40  # more files, like JSON files, may each be named after a patient


def detect_format(export: Export) -> str:
    """Return the key of the first of `ADAPTERS` that matches `export`. Raise if none does."""
    for name, adapter in ADAPTERS.items():
        if adapter.matches_export(export):
            return name
    file_names = [file.name for file in export.files if not TableFile(file).is_json]
    listing = ""
    if 0 < len(file_names) <= _MAX_TABLE_FILES:
        listing = f" (it has {', '.join(file_names[:_MAX_LISTED_FILES])})"
    problem = "is in no supported format" if export.files else "holds no data files"
    formats = "".join(f"\n  {name}: {adapter.expected_input}" for name, adapter in ADAPTERS.items())
    raise UserError(
        f"{export.path} {problem}{listing}. Pass the directory of an export, or rename its files. "
        f"The formats are:{formats}"
    )
