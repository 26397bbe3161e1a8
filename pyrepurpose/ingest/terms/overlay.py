"""Overlay the stored terms of all loads on the bundled rows of the vocabulary tables."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

import duckdb

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.terms.tables import (
    DISEASE_TABLES,
    DISEASES_KIND,
    VOCABULARY_TABLES,
    UserTerm,
    VocabularySchema,
    fetch_terms,
    store_terms,
)
from pyrepurpose.terminology.drug_lexicon import NO_EXPOSURE, normalize_unknown_name
from pyrepurpose.terminology.drugs import DrugResolver
from pyrepurpose.terminology.labs import EXCLUDED_LAB
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.migrations import install_bundled_rows
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    execute,
    fetch_rows,
    has_rows,
    join_sql,
    quote_identifier,
    run_script,
)
from pyrepurpose.warehouse.tables import compute_content_hash, insert_rows

_TABLES_REFERENCING_LABS = (
    "vocab.lab_code",
    "vocab.lab_unit",
    "nhanes.lab_variable",
    "nhanes.treatment_effect",
    "ehr.lab_result",
)


def replace_terms(load: Load, terms: Sequence[UserTerm]) -> set[str]:
    """Replace the stored terms of `load` by `terms`, and return the tables that changed."""
    connection = load.connection
    tables = DISEASE_TABLES if load.kind == DISEASES_KIND else VOCABULARY_TABLES
    initial_hashes = {table: compute_content_hash(connection, table) for table in tables}
    initial_units = _fetch_lab_units(connection)
    for table in tables:
        _delete_user_rows(connection, table)
    install_bundled_rows(connection)
    store_terms(load, terms)
    for table in tables:
        _insert_user_rows(connection, table)
    run_script(connection, "warehouse/rename_bundled_diseases")
    _validate_lab_units(connection, initial_units)
    return {
        table
        for table in tables
        if compute_content_hash(connection, table) != initial_hashes[table]
    }


def add_drug_synonyms(connection: Connection, synonyms: Iterable[tuple[str, str]]) -> None:
    """Store (name, drug) `synonyms`. Each drug is a name, several joined by `/`, or `none`."""
    resolver = DrugResolver(connection)
    keys_by_name = {}
    for name, drug in synonyms:
        labels = [label for label in normalize_unknown_name(drug).split("/") if label.strip()]
        keys = {key for label in labels for key in resolver.resolve_label(label).drugs}
        keys_by_name[normalize_unknown_name(name)] = "/".join(sorted(keys)) or NO_EXPOSURE
    statement = "DELETE FROM vocab.drug_synonym WHERE name IN (SELECT unnest($names))"
    execute(connection, statement, names=list(keys_by_name))
    insert_rows(connection, "vocab.drug_synonym (name, drug)", keys_by_name.items())


def _delete_user_rows(connection: Connection, table: str) -> None:
    if terms := fetch_terms(connection, table):
        schema = VocabularySchema.from_table(connection, table)
        run_script(
            connection,
            "terms/delete_user_rows",
            table=Sql(table),
            key_columns=join_sql(map(quote_identifier, schema.key_columns)),
            term_rows=_build_term_query(schema, terms),
        )


def _insert_user_rows(connection: Connection, table: str) -> None:
    if not (terms := fetch_terms(connection, table)):
        return
    schema = VocabularySchema.from_table(connection, table)
    if table not in DISEASE_TABLES:  # those are unique, and case folding would merge ß with ss
        terms = _deduplicate_terms(schema, terms)
    if table == "vocab.drug_synonym":
        add_drug_synonyms(connection, ((term.cells["name"], term.cells["drug"]) for term in terms))
        return
    terms_by_columns = defaultdict(list)
    for term in terms:
        terms_by_columns[tuple(term.cells)].append(term)
    for batch in terms_by_columns.values():
        _upsert_terms(connection, schema, batch)


def _deduplicate_terms(schema: VocabularySchema, terms: list[UserTerm]) -> list[UserTerm]:
    """Return the first term of each case-folded key. Raise if their other cells differ."""
    value_columns = [name for name in schema.column_types if name not in schema.key_columns]
    terms_by_key: dict[tuple[str, ...], UserTerm] = {}
    for term in terms:
        key = tuple(term.cells[name] for name in schema.key_columns)
        first = terms_by_key.setdefault(tuple(part.casefold() for part in key), term)
        if any(first.cells.get(name) != term.cells.get(name) for name in value_columns):
            raise UserError(
                f"{term.location}: '{key[-1]}' has another meaning at {first.location}. "
                "Keep one of them."
            )
    return list(terms_by_key.values())


def _upsert_terms(connection: Connection, schema: VocabularySchema, terms: list[UserTerm]) -> None:
    """Write `terms`, which share a table and columns. On an error, bisect to locate its row."""
    try:
        run_script(
            connection,
            "terms/upsert_user_rows",
            table=Sql(terms[0].table),
            column_names=join_sql(map(quote_identifier, terms[0].cells)),
            term_rows=_build_term_query(schema, terms),
        )
    except (duckdb.ConstraintException, duckdb.ConversionException) as error:
        if len(terms) == 1:
            violation = str(error).splitlines()[0].partition(": ")[2]
            raise UserError(f"{terms[0].location}: {violation}. Correct the row.") from None
        middle = len(terms) // 2
        _upsert_terms(connection, schema, terms[:middle])
        _upsert_terms(connection, schema, terms[middle:])


def _build_term_query(schema: VocabularySchema, terms: Sequence[UserTerm]) -> Sql:
    """Return a query of `terms`, with every column of `schema` as text."""
    return bind_parameters(
        "SELECT unnest(from_json($document, $structure), recursive := true)",
        document=json.dumps([term.cells for term in terms]),
        structure=json.dumps([dict.fromkeys(schema.column_types, "VARCHAR")]),
    )


def _fetch_lab_units(connection: Connection) -> dict[str, str]:
    return dict(fetch_rows(connection, "SELECT lab, unit FROM vocab.lab"))


def _validate_lab_units(connection: Connection, initial_units: dict[str, str]) -> None:
    """Raise if a test that stored rows reference was removed or has a new standard unit."""
    units = _fetch_lab_units(connection)
    for lab, unit in initial_units.items():
        if units.get(lab) == unit or lab == EXCLUDED_LAB:
            continue
        for table in _TABLES_REFERENCING_LABS:
            if has_rows(connection, "$table WHERE lab = $lab", table=Sql(table), lab=lab):
                change = "change its unit" if lab in units else "remove it"
                raise UserError(
                    f"{table} has rows of the test {lab}, in {unit}, and this would {change}. "
                    "Keep the test unchanged. To add a unit, load a row of lab,unit,factor."
                )
