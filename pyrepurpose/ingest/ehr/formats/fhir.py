"""FHIR R4 bulk exports: one resource on each line."""

import csv
import json
import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import duckdb

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.resources import DATA_DIRECTORY
from pyrepurpose.ingest.ehr.export import Export, TableFile
from pyrepurpose.ingest.ehr.formats.adapter import FormatAdapter
from pyrepurpose.ingest.ehr.formats.fhir_medication import create_product_table
from pyrepurpose.ingest.ehr.formats.fhir_structures import STRUCTURES
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.ingest.ehr.table_spec import define_number, define_texts, define_time
from pyrepurpose.readers import text
from pyrepurpose.readers.cell_parsing import CellOrigin
from pyrepurpose.readers.table_scanner import escape_glob
from pyrepurpose.readers.views import ViewBuilder
from pyrepurpose.warehouse.sql import Connection, Sql, bind_parameters, fetch_rows, run_script

logger = logging.getLogger(__name__)

_STEPS_BY_TYPE = {
    "Observation": "labs",
    "Patient": "patients",
    "MedicationRequest": "prescriptions",
    "MedicationStatement": "prescriptions",
    "MedicationDispense": "prescriptions",
    "MedicationAdministration": "prescriptions",
}
_SUPPORTED_TYPES = (*_STEPS_BY_TYPE, "Medication", "Specimen")
_BUNDLE = "a bundle"
_OTHER_TYPE = "another kind of resource"
_NOT_NDJSON = "not one FHIR resource per line"
_SUPERSEDED = "a copy or an earlier version of a resource"
# The text columns of each view `fhir_<name>`, which are parsed into `raw_<name>`.
_VIEW_COLUMNS = {
    "observation": [
        *define_texts("patient_id system code test specimen unit"),
        *define_texts("comparator partial_date status exclusion_reason"),
        define_time("measured_at"),
        define_number("value"),
    ],
    "order": [
        *define_texts("patient_id medication display route entry_type status exclusion_reason"),
        *map(define_time, ["started_at", "ended_at", "confirmed_at"]),
        *map(define_number, ["days_supply", "refills"]),
    ],
}
_PARSE_QUERY = "SELECT unnest(parse_resource(line)) FROM ($lines) AS lines (line)"
_LINES_QUERY = """
    FROM read_ndjson_objects(
        $path, compression = 'uncompressed', maximum_object_size = $max_size,
        hive_partitioning = false
    )"""


def _matches_export(export: Export) -> bool:
    return None in _find_skip_reasons(export).values()


def _stage_tables(staging: Staging) -> None:
    _create_macros(staging.connection)
    _read_resources(staging)
    staging.run_scripts("fhir/select_latest_versions")
    _count_resources(staging)
    staging.run_scripts(
        "fhir/resolve_references",
        "fhir/summarize_dosages",
        "fhir/flatten_orders",
        "fhir/flatten_observations",
    )
    origin = CellOrigin(str(staging.export.path))
    for name, columns in _VIEW_COLUMNS.items():
        source_names = {column.name: column.name for column in columns}
        query = staging.view_builder.read_relation(
            Sql(f"fhir_{name}"), source_names, columns, origin
        )
        staging.create_view(f"raw_{name}", [query])
    create_product_table(staging.connection)
    staging.run_scripts("fhir/create_source_views", "match_doses")


def _create_macros(connection: Connection) -> None:
    with (DATA_DIRECTORY / "fhir/codes.csv").open(encoding="utf-8", newline="") as file:
        names = {f"{row['system']}|{row['code']}": row["name"] for row in csv.DictReader(file)}
    run_script(
        connection,
        "ehr/formats/fhir/create_macros",
        code_keys=names.keys(),
        code_names=names.values(),
        **{name: json.dumps(structure) for name, structure in STRUCTURES.items()},
    )


def _read_resources(staging: Staging) -> None:
    """Create `parsed_resource` from the files that may hold a supported resource."""
    skip_reasons = _find_skip_reasons(staging.export)
    paths = [path for path, reason in skip_reasons.items() if not reason]
    queries = [_parse_file(staging.view_builder, path) for path in paths]
    empty_query = bind_parameters(_PARSE_QUERY, lines=Sql("SELECT '{}'"))
    staging.create_view("parsed_resource", queries or [empty_query])
    staging.files.update(paths)
    # A file name can be a patient's name, so skipped files are only counted.
    for reason, file_count in sorted(Counter(filter(None, skip_reasons.values())).items()):
        logger.warning(f"Skipped {file_count:,} of {len(skip_reasons):,} JSON files: {reason}.")


def _count_resources(staging: Staging) -> None:
    """Set `staging.steps`, and count the superseded and unsupported resources as skipped."""
    query = "SELECT resourceType, count(*) FROM $view GROUP BY ALL"
    parsed_counts = dict(fetch_rows(staging.connection, query, view=Sql("parsed_resource")))
    latest_counts = dict(fetch_rows(staging.connection, query, view=Sql("resource")))
    staging.steps |= {step for name, step in _STEPS_BY_TYPE.items() if name in parsed_counts}
    default_step = min(staging.steps - {"patients"}, default="labs")
    for resource_type, row_count in parsed_counts.items():
        skipped_counts = staging.skipped_counts[_STEPS_BY_TYPE.get(resource_type, default_step)]
        if resource_type in _STEPS_BY_TYPE:
            skipped_counts[_SUPERSEDED] += row_count - latest_counts[resource_type]
        elif resource_type not in _SUPPORTED_TYPES:
            skipped_counts[_BUNDLE if resource_type == "Bundle" else _OTHER_TYPE] += row_count


def _find_skip_reasons(export: Export) -> dict[Path, str | None]:
    """Map each JSON file to the reason to skip it, or None if it may hold a supported resource."""
    return {path: _find_skip_reason(path) for path in export.files if TableFile(path).is_json}


def _find_skip_reason(path: Path) -> str | None:
    first_line = next((line for line in _read_lines(path) if line.strip()), b"")
    if not first_line:
        return "empty"
    try:
        resource = json.loads(first_line)
    except ValueError, RecursionError:
        is_other_json = b"resourceType" not in first_line or b'"Bundle"' in first_line
        if is_other_json and path.name.lower().removesuffix(".gz").endswith(".json"):
            return _NOT_NDJSON
        raise _create_invalid_line_error(path) from None
    resource_type = resource.get("resourceType") if isinstance(resource, dict) else None
    if not isinstance(resource_type, str):
        return _NOT_NDJSON
    if resource_type == "Bundle":
        return _BUNDLE
    # The standard puts one type in a file. A file that is not named for its type may hold several.
    is_single_type = resource_type.lower() in path.name.lower()
    return _OTHER_TYPE if is_single_type and resource_type not in _SUPPORTED_TYPES else None


def _parse_file(view_builder: ViewBuilder, path: Path) -> Sql:
    """Parse the resources of `path` into a temporary file, and return the query that reads it."""
    with view_builder.unpack(path) as decompressed_path:
        lines = bind_parameters(
            _LINES_QUERY,
            path=escape_glob(decompressed_path),
            max_size=text.MAX_LINE_CHARACTERS,
        )
        query = bind_parameters(_PARSE_QUERY, lines=lines)
        try:
            relation = view_builder.materialize(query, f"Reading {path.name}")
        except duckdb.InvalidInputException:
            raise _create_invalid_line_error(path) from None
    return bind_parameters("FROM $relation", relation=relation)


def _read_lines(path: Path) -> Iterator[bytes]:
    """Yield undecoded lines. FHIR is always UTF-8, so --encoding cannot correct an invalid byte."""
    return (line.encode("latin-1") for line in text.read_lines(path, "latin-1"))


def _create_invalid_line_error(path: Path) -> UserError:
    location = str(path)
    for line_number, line in enumerate(_read_lines(path), 1):
        try:
            json.loads(line.strip() or "{}")
        except ValueError, RecursionError:
            location += f", line {line_number}"
            break
    return UserError(
        f"{location}: not a complete JSON resource in UTF-8. The file may be truncated. Export it "
        "again as NDJSON, with one resource on each line."
    )


ADAPTER = FormatAdapter(
    "fhir",
    "bulk NDJSON (not bundles) of Observation and MedicationRequest, with Medication",
    _matches_export,
    _stage_tables,
)
