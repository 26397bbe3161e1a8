"""Resolve RxNorm ids, NDCs and OMOP concept ids through a loaded vocabulary or an export's."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    execute,
    fetch_column,
    has_rows,
    join_sql,
    run_script,
)
from pyrepurpose.warehouse.tables import insert_columns

type DrugCode = tuple[str, str]  # the code system and the code


class DrugVocabulary(NamedTuple):
    """The names of one vocabulary's tables."""

    concept_table: Sql
    link_table: Sql
    code_table: Sql


class DrugConcept(NamedTuple):
    """A concept's name, and its ingredients as the vocabulary names them, if it lists any."""

    name: str
    ingredients: list[str]


# An export's vocabulary is in temp tables, because sites reuse ids for different local concepts.
EXPORT_VOCABULARY = DrugVocabulary(
    Sql("export_drug_concept"), Sql("export_drug_link"), Sql("export_drug_code")
)
LOADED_VOCABULARY = DrugVocabulary(
    Sql("vocab.drug_concept"), Sql("vocab.drug_link"), Sql("vocab.drug_code")
)
_OMOP_COLUMNS = {
    "concept": "concept_id concept_name domain_id vocabulary_id concept_class_id concept_code",
    "concept_relationship": "concept_id_1 concept_id_2 relationship_id invalid_reason",
    "concept_ancestor": "ancestor_concept_id descendant_concept_id",
    "drug_strength": "drug_concept_id ingredient_concept_id",
}
_REQUESTED_CODES_QUERY = "FROM $code_table SEMI JOIN requested_code USING (code_system, code)"
_NAMED_CONCEPTS_QUERY = """
    SELECT kind AS code_system, concept AS code, concept
    FROM $concept_table WHERE kind <> 'product'"""


def import_omop_vocabulary(
    connection: Connection,
    concept: str,
    concept_relationship: str | None = None,
    concept_ancestor: str | None = None,
    drug_strength: str | None = None,
) -> None:
    """Create `EXPORT_VOCABULARY` from the named relations, which have the CDM's column names."""
    relations = (concept, concept_relationship, concept_ancestor, drug_strength)
    queries = {
        table: _build_text_query(connection, relation, columns.split())
        for (table, columns), relation in zip(_OMOP_COLUMNS.items(), relations, strict=True)
    }
    run_script(connection, "terminology/import_omop_vocabulary", **queries)


def find_concepts(connection: Connection, codes: Iterable[DrugCode]) -> dict[DrugCode, DrugConcept]:
    """Return the concept of each of `codes` that a vocabulary contains.

    The export's vocabulary takes precedence, unless it lists no ingredients for the code.
    """
    unique_codes = sorted(set(codes))
    if not unique_codes or not (vocabularies := _list_vocabularies(connection)):
        return {}
    execute(connection, "CREATE OR REPLACE TEMP TABLE requested_code (code_system TEXT, code TEXT)")
    systems, values = zip(*unique_codes, strict=True)
    insert_columns(connection, "requested_code", {"code_system": systems, "code": values})
    concepts: dict[DrugCode, DrugConcept] = {}
    for vocabulary in vocabularies:
        rows = _fetch_ingredients(connection, vocabulary, _REQUESTED_CODES_QUERY)
        for system, code, name, ingredients in rows:
            if not (previous := concepts.get((system, code))) or not previous.ingredients:
                concepts[system, code] = DrugConcept(name, ingredients or [])
    return concepts


def fetch_named_concepts(connection: Connection) -> list[DrugConcept]:
    """Return the ingredients and salts of all vocabularies by name, followed by the brands."""
    concepts = []
    for vocabulary in _list_vocabularies(connection):
        rows = _fetch_ingredients(connection, vocabulary, _NAMED_CONCEPTS_QUERY)
        concepts += [
            (kind == "brand", DrugConcept(name, ingredients))
            for kind, _, name, ingredients in rows
            if ingredients
        ]
    return [concept for _, concept in sorted(concepts)]


def list_ndc_candidates(text: str) -> list[str]:
    """Return the 11-digit NDCs that `text` may denote. Ten digits without hyphens give three."""
    if parts := re.fullmatch(r"(\d{4,5})-(\d{3,4})(?:-(\d{1,2}))?", text):
        package = parts[3].zfill(2) if parts[3] else ""
        return [parts[1].zfill(5) + parts[2].zfill(4) + package]
    if not re.fullmatch(r"\d{6,11}", text) or not text.strip("0"):
        return []
    if len(text) == 10:
        return [f"{text[:index]}0{text[index:]}" for index in (0, 5, 9)]
    return [text.zfill(11)]  # a spreadsheet drops leading zeros


def _list_vocabularies(connection: Connection) -> list[DrugVocabulary]:
    """Return the nonempty vocabularies in order of precedence."""
    has_export = has_rows(connection, "duckdb_tables() WHERE table_name = 'export_drug_concept'")
    candidates = [EXPORT_VOCABULARY, LOADED_VOCABULARY] if has_export else [LOADED_VOCABULARY]
    return [
        vocabulary for vocabulary in candidates if has_rows(connection, vocabulary.concept_table)
    ]


def _fetch_ingredients(
    connection: Connection, vocabulary: DrugVocabulary, root_query: str
) -> list[tuple[Any, ...]]:
    """Return (code system, code, name, ingredient names) for each concept of `root_query`."""
    tables = vocabulary._asdict()
    roots = bind_parameters(root_query, **tables)
    return run_script(connection, "terminology/find_ingredients", roots=roots, **tables).fetchall()


def _build_text_query(connection: Connection, relation: str | None, columns: list[str]) -> Sql:
    """Return a subquery of `columns` as text. Absent columns are NULL; no relation is no rows."""
    source = Sql(relation or "(SELECT 1 WHERE false)")
    names = fetch_column(connection, "DESCRIBE FROM $source", source=source)
    present_columns = {name.lower() for name in names}
    expressions = join_sql(
        Sql(f"CAST({name if name in present_columns else 'NULL'} AS VARCHAR) AS {name}")
        for name in columns
    )
    return bind_parameters("(SELECT $columns FROM $source)", columns=expressions, source=source)
