"""The run of `load terms` and `load diseases`. Unlike other loads, it keeps simulated data."""

from pathlib import Path

from pyrepurpose.ingest.terms.load import get_load_kind, load_terms
from pyrepurpose.ingest.terms.tables import DISEASES_KIND
from pyrepurpose.ingest.terms.term_files import detect_load_kind
from pyrepurpose.pipeline.loads import replace_load
from pyrepurpose.pipeline.run import Run
from pyrepurpose.warehouse.loads import Load


def load_term_file(run: Run, path: Path, table: str | None, name: str, encoding: str) -> Load:
    """Replace the terms of the load `name` by those of the file `path`, and return that load.

    `table` is a vocabulary table, with or without its schema. None detects it from the header.
    """
    kind = get_load_kind(table) if table else detect_load_kind(run.connection, path, encoding)
    if kind == DISEASES_KIND:
        return load_disease_file(run, path, encoding)
    with replace_load(run, kind, name) as load:
        load_terms(load, path, encoding)
    return load


def load_disease_file(run: Run, path: Path, encoding: str) -> Load:
    """Add the disease terms of the file `path` to the earlier ones, and return their load."""
    load = Load(run.connection, DISEASES_KIND, limits=run.limits)
    load_terms(load, path, encoding)
    return load
