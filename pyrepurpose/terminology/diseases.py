"""Resolve disease names and codes to keys."""

import re
from collections.abc import Iterable

from pyrepurpose.terminology.drug_lexicon import normalize_unknown_name
from pyrepurpose.warehouse.sql import Connection, execute, fetch_column, fetch_rows
from pyrepurpose.warehouse.tables import insert_rows

_CODE = re.compile(r"(?:(mesh|msh|doid|umls|omim|mim|orpha)[:_ ] ?)?([cd]?\d+)")
_SYSTEM_ALIASES = {"msh": "mesh", "mim": "omim"}


def fetch_disease_keys(connection: Connection, labels: Iterable[str]) -> dict[str, str]:
    """Return the key of each of `labels` that is a known key, name or code."""
    names = dict(fetch_rows(connection, "SELECT disease, disease FROM vocab.disease"))
    names |= dict(
        fetch_rows(
            connection, "SELECT name, disease FROM vocab.disease_name WHERE origin <> 'label'"
        )
    )
    identifiers = fetch_rows(
        connection,
        "SELECT system, identifier, disease FROM knowledge.disease_identifier UNION ALL "
        "SELECT 'mesh', mesh_id, disease FROM vocab.disease WHERE mesh_id IS NOT NULL",
    )
    codes = {(system, identifier): disease for system, identifier, disease in identifiers}
    keys = {}
    for label in labels:
        name = normalize_unknown_name(label).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
        if disease := names.get(name) or codes.get(_parse_code(name)):
            keys[label] = disease
    return keys


def record_labels(connection: Connection, keys: dict[str, str]) -> None:
    """Store `keys`, by label, as names, so that queries accept the labels of loaded files."""
    execute(connection, "DELETE FROM vocab.disease_name WHERE origin = 'label'")
    known_names = set(fetch_column(connection, "SELECT name FROM vocab.disease_name"))
    names = {normalize_unknown_name(label): disease for label, disease in keys.items()}
    insert_rows(
        connection,
        "vocab.disease_name",
        (
            (name, key, "label")
            for name, key in names.items()
            if name != key and name not in known_names
        ),
    )


def _parse_code(name: str) -> tuple[str | None, str]:
    """Return (system, identifier). Without a system prefix, D denotes MeSH and C denotes UMLS."""
    match = _CODE.fullmatch(name)
    if not match:
        return None, name
    system = match[1] or {"d": "mesh", "c": "umls"}.get(name[0], "")
    return _SYSTEM_ALIASES.get(system, system), match[2].upper()
