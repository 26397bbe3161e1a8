"""`load knowledge`: load the publishers' files into tables keyed by drug and disease.

Each file becomes a temporary table `raw_<name>`, which is empty if the file is absent. The scripts
in `sql/scripts/knowledge` derive the identifier maps from these tables and fill `knowledge.*`.
"""

import logging
from collections import defaultdict
from pathlib import Path

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.ingest.knowledge import labels
from pyrepurpose.ingest.knowledge.catalog import PublicFile, find_public_files, list_public_files
from pyrepurpose.ingest.knowledge.fetch import read_manifest_releases
from pyrepurpose.ingest.knowledge.formats import build_arrow_table, read_public_file, read_release
from pyrepurpose.terminology.drugs import filter_known_labels, resolve_labels
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import (
    Connection,
    execute,
    fetch_column,
    fetch_rows,
    has_rows,
    install_macros,
    quote_identifier,
    read_sql_script,
    run_script,
)
from pyrepurpose.warehouse.tables import insert_rows

logger = logging.getLogger(__name__)

_MAX_LISTED_FILES = 12
_LOAD_SCRIPTS = (  # in dependency order
    "map_drugs",
    "map_diseases",
    "insert_drug_facts",
    "insert_disease_facts",
    "insert_indications",
    "insert_entities",
)


def load_knowledge(load: Load, directory: Path) -> None:
    """Replace the public knowledge by that of the known files anywhere under `directory`."""
    connection = load.connection
    paths, ignored_paths = find_public_files(directory)
    _create_raw_tables(connection, paths)
    run_script(connection, "knowledge/delete_public_data")
    install_macros(connection, "knowledge")
    run_script(connection, "knowledge/create_staging")
    _assign_compound_keys(connection)
    for name in _LOAD_SCRIPTS:
        run_script(connection, f"knowledge/{name}")
    _record_attrition(load)
    entity_tables = ("knowledge.drug", "knowledge.disease_identifier")
    if not any(has_rows(connection, table) for table in entity_tables):
        raise UserError(
            f"The files in {directory} name no drug or disease by themselves. Add the other "
            f"sources: `pyrepurpose fetch knowledge {directory}`."
        )
    labels.update_keys(connection)
    load.record_files(paths.values())
    _record_sources(connection, directory, paths)
    if ignored_paths:
        names = ", ".join(path.name for path in ignored_paths[:_MAX_LISTED_FILES])
        ellipsis = ", ..." if len(ignored_paths) > _MAX_LISTED_FILES else ""
        logger.warning(f"Ignored {len(ignored_paths)} other files: {names}{ellipsis}")


def unload_knowledge(load: Load) -> None:
    """Delete the public knowledge, and resolve the labels of users' files without it."""
    run_script(load.connection, "knowledge/delete_public_data")
    labels.update_keys(load.connection)


def _create_raw_tables(connection: Connection, paths: dict[PublicFile, Path]) -> None:
    total_bytes = sum(path.stat().st_size for path in paths.values())
    with show_progress_bar("Reading the sources", total_bytes) as advance:
        for file in list_public_files():
            path = paths.get(file)
            connection.register(
                "file_rows", read_public_file(file, path) if path else build_arrow_table(file, [])
            )
            table = quote_identifier(f"raw_{file.table}")
            execute(connection, "CREATE OR REPLACE TEMP TABLE $name AS FROM file_rows", name=table)
            connection.unregister("file_rows")
            advance(path.stat().st_size if path else 0)


def _assign_compound_keys(connection: Connection) -> None:
    """Fill `compound`. A compound's key comes from its best name, preferring a known drug name."""
    names = fetch_column(connection, read_sql_script("knowledge/list_drug_names"))
    known_names = filter_known_labels(connection, names)
    insert_rows(connection, "known_name", ((name,) for name in known_names))
    run_script(connection, "knowledge/match_compounds")
    compounds = fetch_rows(connection, "SELECT compound, name, is_known FROM preferred_name")
    keys = resolve_labels(connection, (name for _, name, _ in compounds))
    rows = ((compound, keys[name], is_known) for compound, name, is_known in compounds)
    insert_rows(connection, "compound", rows)


def _record_attrition(load: Load) -> None:
    counts_by_step: dict[str, dict[str, int]] = defaultdict(dict)
    for step, reason, row_count in fetch_rows(load.connection, "FROM row_outcome ORDER BY step"):
        counts_by_step[step][reason] = row_count
    for step, counts in counts_by_step.items():
        load.record_attrition(step, counts.pop("kept", 0), counts)


def _record_sources(connection: Connection, directory: Path, paths: dict[PublicFile, Path]) -> None:
    manifest_releases = read_manifest_releases(directory)
    rows = (
        (
            file.source.name,
            path.name,
            read_release(path) or manifest_releases.get(path),
            file.source.license,
            file.source.non_commercial,
            file.source.credit,
        )
        for file, path in paths.items()
    )
    insert_rows(connection, "knowledge.source", rows)
    if names := sorted({file.source.name for file in paths if file.source.non_commercial}):
        logger.warning(f"For non-commercial use only: {', '.join(names)}. See knowledge.source.")
