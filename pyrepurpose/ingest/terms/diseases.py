"""The rules specific to disease terms: MeSH descriptors, renamed keys and cumulative loads."""

import re
from collections.abc import Iterator

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.terms.tables import (
    DISEASE_KEY_TABLE,
    DISEASE_NAME_TABLE,
    UserTerm,
    fetch_terms,
)
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.table import Table
from pyrepurpose.terminology.diseases import fetch_disease_keys
from pyrepurpose.terminology.drug_lexicon import normalize_unknown_name
from pyrepurpose.warehouse.sql import Connection, execute, fetch_column, run_script
from pyrepurpose.warehouse.tables import insert_rows

DISEASE_COLUMNS = [
    ColumnSpec("disease", ("key",)),
    ColumnSpec("name", ("synonym", "spelling"), required=False),
    ColumnSpec("mesh_id", ("mesh", "descriptor"), required=False),
]
_DESCRIPTOR = re.compile(r"(?:MESH:)?(D\d{6}(?:\d{3})?)")


def parse_disease_rows(connection: Connection, file: Table) -> Iterator[UserTerm]:
    """Yield the key and the synonym of each row of `file`, which has `DISEASE_COLUMNS`.

    A `disease` with a `mesh_id` becomes that descriptor's key. Any other resolves to its known key.
    """
    diseases, names = (
        [normalize_unknown_name(cell or "") for cell in file.get_texts(column)]
        for column in ("disease", "name")
    )
    if "" in diseases:
        raise UserError(
            f"{file.get_location(diseases.index(''))}: the disease is missing. Fill it in."
        )
    descriptors = [_parse_descriptor(file, *cell) for cell in enumerate(file.get_texts("mesh_id"))]
    _validate_unambiguous(file, descriptors, diseases)
    new_keys = {disease for disease, mesh_id in zip(diseases, descriptors, strict=True) if mesh_id}
    known_keys = fetch_disease_keys(connection, set(diseases) - new_keys)
    keys = [known_keys.get(disease, disease) for disease in diseases]
    _validate_unambiguous(file, names, keys)
    for row, (key, name, mesh_id) in enumerate(zip(keys, names, descriptors, strict=True)):
        cells = {"disease": key, "mesh_id": mesh_id} if mesh_id else {"disease": key}
        yield UserTerm(DISEASE_KEY_TABLE, cells, file.get_location(row))
        if name and name != key:
            yield UserTerm(
                DISEASE_NAME_TABLE, {"name": name, "disease": key}, file.get_location(row)
            )


def merge_disease_terms(connection: Connection, new_terms: list[UserTerm]) -> list[UserTerm]:
    """Return the stored disease terms updated by `new_terms`, with one term per key or name.

    A new term renames a disease if it claims that disease's descriptor, or has its key as a
    synonym. The old key becomes a synonym, and the loaded knowledge is updated to the new key.
    """
    existing_keys = set(fetch_column(connection, "SELECT disease FROM vocab.disease"))
    renames = _rename_public_diseases(connection, new_terms)

    key_terms = {term.cells["disease"]: term for term in fetch_terms(connection, DISEASE_KEY_TABLE)}
    new_key_terms = [term for term in new_terms if term.table == DISEASE_KEY_TABLE]
    key_terms |= {
        key: term for term in new_key_terms if (key := term.cells["disease"]) not in existing_keys
    }
    descriptor_terms = [term for term in new_key_terms if "mesh_id" in term.cells]
    descriptor_terms.sort(key=lambda term: term.cells["mesh_id"], reverse=True)  # keep the lowest
    descriptor_keys = {term.cells["disease"]: term for term in descriptor_terms}
    key_terms |= descriptor_keys

    synonyms = {
        cells["name"]: (renames.get(cells["disease"], cells["disease"]), location)
        for _, cells, location, _ in fetch_terms(connection, DISEASE_NAME_TABLE)
    }
    locations = {term.cells["disease"]: term.location for term in new_terms}
    synonyms |= {old_key: (new_key, locations[new_key]) for old_key, new_key in renames.items()}
    return [term for key, term in key_terms.items() if key not in renames] + [
        UserTerm(DISEASE_NAME_TABLE, {"name": name, "disease": key}, location)
        for name, (key, location) in synonyms.items()
        if name not in descriptor_keys
    ]


def _rename_public_diseases(connection: Connection, terms: list[UserTerm]) -> dict[str, str]:
    """Apply the key changes of `terms` to the loaded knowledge. Return new keys by old key."""
    execute(
        connection,
        "CREATE OR REPLACE TEMP TABLE new_disease_term (disease TEXT, name TEXT, mesh_id TEXT)",
    )
    rows = ([*map(term.cells.get, ("disease", "name", "mesh_id"))] for term in terms)
    insert_rows(connection, "new_disease_term", rows)
    return dict(run_script(connection, "terms/rename_diseases").fetchall())


def _parse_descriptor(file: Table, row: int, cell: str | None) -> str:
    if not cell:
        return ""
    if match := _DESCRIPTOR.fullmatch(cell.upper()):
        return match[1]
    raise UserError(
        f"{file.get_location(row)}: '{cell}' is not a MeSH descriptor such as D001249. "
        "Correct it or leave the cell empty."
    )


def _validate_unambiguous(file: Table, terms: list[str], diseases: list[str]) -> None:
    """Raise if the rows of `file` map one nonempty value of `terms` to two `diseases`."""
    diseases_by_term: dict[str, str] = {}
    for row, (term, disease) in enumerate(zip(terms, diseases, strict=True)):
        if term and (first := diseases_by_term.setdefault(term, disease)) != disease:
            raise UserError(
                f"{file.get_location(row)}: '{term}' stands for both '{first}' and '{disease}'. "
                "Keep one row."
            )
