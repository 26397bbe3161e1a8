"""`load rxnorm`: store an RxNorm release or an OMOP vocabulary for later loads to resolve drugs."""

import logging
from pathlib import Path

import duckdb

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers.table_scanner import escape_glob
from pyrepurpose.terminology.drug_codes import EXPORT_VOCABULARY, LOADED_VOCABULARY
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    execute,
    fetch_rows,
    fetch_scalar,
    has_rows,
    join_sql,
    run_script,
)

logger = logging.getLogger(__name__)

_RRF_FIELD_COUNTS = {"RXNCONSO": 18, "RXNREL": 16, "RXNSAT": 13}
_RRF_READER = """read_csv(
    $path, auto_detect = false, header = false, delim = '|', quote = '', escape = '',
    columns = {$columns})"""


def load_vocabulary(load: Load, directory: Path) -> None:
    """Replace the drug vocabulary by the RRF files or the OMOP tables in `directory`."""
    if not directory.is_dir():
        raise UserError(
            f"{directory} is not a directory. Unpack the download and pass its directory."
        )
    connection = load.connection
    paths = _read_rrf_files(connection, directory) or _read_omop_tables(load, directory)
    unload_vocabulary(load)
    for target, source in zip(LOADED_VOCABULARY, EXPORT_VOCABULARY, strict=True):
        execute(
            connection, "INSERT INTO $target BY NAME FROM $source", target=target, source=source
        )
    query = "SELECT kind, count(*) FROM vocab.drug_concept GROUP BY kind ORDER BY kind"
    concept_counts = dict(fetch_rows(connection, query))
    if not concept_counts.get("ingredient"):
        raise UserError(
            f"{directory} names no ingredient. Download it again, with RxNorm included."
        )
    load.record_files(paths)
    query = "SELECT count(*) FROM vocab.drug_code WHERE code_system = 'ndc'"
    summary = ", ".join(f"{count:,} {kind}s" for kind, count in concept_counts.items())
    logger.info(f"Loaded {summary} and {fetch_scalar(connection, query):,} NDCs.")
    if has_rows(connection, "vocab.drug_name"):
        logger.warning(
            "Load your records or effects again to resolve their drugs with this vocabulary."
        )


def unload_vocabulary(load: Load) -> None:
    """Delete the loaded drug vocabulary."""
    for table in LOADED_VOCABULARY:
        execute(load.connection, "DELETE FROM $table", table=table)


def _read_rrf_files(connection: Connection, directory: Path) -> list[Path]:
    """Create `EXPORT_VOCABULARY` from RRF files. Return their paths, which may be none.

    The shallowest files are used: a full release repeats the prescribable subset one level deeper.
    """
    rrf_directories = (
        path.parent
        for pattern in ("*", "*/*", "*/*/*")
        for path in sorted(directory.glob(pattern))
        if path.name.upper() == "RXNCONSO.RRF"
    )
    if (rrf_directory := next(rrf_directories, None)) is None:
        return []
    paths_by_name = {path.name.upper(): path for path in rrf_directory.iterdir()}
    paths = []
    for name, field_count in _RRF_FIELD_COUNTS.items():
        if not (path := paths_by_name.get(f"{name}.RRF")):
            raise UserError(f"{rrf_directory} has no {name}.RRF. Unpack the whole download.")
        # The trailing delimiter of each line adds an empty field.
        columns = join_sql(Sql(f"f{number}: 'VARCHAR'") for number in range(1, field_count + 2))
        rrf_file = bind_parameters(_RRF_READER, path=escape_glob(path), columns=columns)
        try:
            run_script(connection, f"rxnorm/read_{name.lower()}", rrf_file=rrf_file)
        except duckdb.InvalidInputException as error:
            raise UserError(
                f"{path} is truncated or is not an RxNorm file ({str(error).splitlines()[0]}). "
                "Unpack it again."
            ) from None
        paths.append(path)
    return paths


def _read_omop_tables(load: Load, directory: Path) -> list[Path]:
    """Create `EXPORT_VOCABULARY` from OMOP vocabulary tables, and return their paths."""
    from pyrepurpose.ingest.ehr.export import Export
    from pyrepurpose.ingest.ehr.formats.omop import read_vocabulary
    from pyrepurpose.ingest.ehr.options import RecordOptions
    from pyrepurpose.ingest.ehr.staging import Staging
    from pyrepurpose.readers.cell_parsing import ParseOptions
    from pyrepurpose.readers.views import ViewBuilder

    export = Export(load.connection, directory)
    staging = Staging(export, ViewBuilder(load.connection, ParseOptions()), RecordOptions())
    if not export.has_table("concept"):
        raise UserError(
            f"{directory} has neither RXNCONSO.RRF nor an OMOP table CONCEPT. "
            "Pass the unpacked directory of an RxNorm release or an OMOP vocabulary."
        )
    read_vocabulary(staging)
    return sorted(staging.files)
