"""The Medical Event Data Standard: one table of events, in shards."""

from pyrepurpose.ingest.ehr.export import Export, TableFile
from pyrepurpose.ingest.ehr.formats.adapter import FormatAdapter
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.ingest.ehr.table_spec import (
    TableSpec,
    define_number,
    define_text,
    define_texts,
    define_time,
)
from pyrepurpose.readers import file_formats
from pyrepurpose.readers.layout import detect_layout
from pyrepurpose.terminology.drugs import DrugResolver, Product
from pyrepurpose.warehouse.sql import Connection, execute, fetch_rows
from pyrepurpose.warehouse.tables import insert_rows

_METADATA_STEMS = ("codes", "subject_splits", "patient_splits")
_EVENTS = TableSpec(
    "events",
    [
        define_text("subject_id", "patient_id", required=True),
        define_time("time", "timestamp", required=True),
        define_text("code", required=True),
        define_number("numeric_value", "value"),
        define_text("text_value"),
        define_text("unit", "units valueuom"),
        define_time("end", "end_time"),
        define_text("route"),
        define_text("table_name"),
    ],
    "labs",
)
_CODES = TableSpec(
    "codes", [define_text("code", required=True), *define_texts("description parent_codes unit")]
)


def _matches_export(export: Export) -> bool:
    return any(
        {"subject_id", "time", "code"} <= detect_layout(part.path, _EVENTS.columns).positions.keys()
        for part in _find_shards(export)[:1]
    )


def _stage_tables(staging: Staging) -> None:
    if staging.read_table(_EVENTS, _find_shards(staging.export)):
        staging.steps |= {"prescriptions", "patients"}
    staging.read_table(_CODES)
    staging.run_scripts("meds/classify_codes")
    _create_drug_keys(staging.connection)
    staging.run_scripts("meds/pair_results", "meds/pair_orders", "match_doses")


def _create_drug_keys(connection: Connection) -> None:
    """Create `drug_code_key`, which matches a dose to an order that names the drug differently."""
    query = "SELECT code, drug_name, rxnorm, ndc, concept_id FROM event_code WHERE role = 'drug'"
    products = {
        code: Product(name, rxnorm=rxnorm, ndc=ndc, concept_id=concept_id)
        for code, name, rxnorm, ndc, concept_id in fetch_rows(connection, query)
    }
    matches = DrugResolver(connection).resolve_products(set(products.values()))
    execute(connection, "CREATE TEMP TABLE drug_code_key (code VARCHAR, drug_key VARCHAR)")
    rows = ((code, matches[product].key or product.name) for code, product in products.items())
    insert_rows(connection, "drug_code_key", rows)


def _find_shards(export: Export) -> list[TableFile]:
    """Return the Parquet files under the standard directory `data`, or else all but metadata."""
    if export.path.is_file():
        return [TableFile(export.path)]
    directories = {file: file.relative_to(export.path).parts[:-1] for file in export.files}
    event_files = [
        file
        for file in export.files
        if (file.suffix == ".parquet" or file_formats.is_parquet(file))
        and "metadata" not in directories[file]
        and file.stem not in _METADATA_STEMS
    ]
    standard_files = [file for file in event_files if "data" in directories[file]]
    return [TableFile(file) for file in standard_files or event_files]


ADAPTER = FormatAdapter(
    "meds",
    "Parquet files of subject_id, time, code and numeric_value",
    _matches_export,
    _stage_tables,
)
