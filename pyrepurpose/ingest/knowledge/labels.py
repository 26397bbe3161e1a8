"""Store the labels of users' similarity and indication files, and resolve them to entity keys.

All keys are resolved again after each load, so they do not depend on the order of the loads.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from pyrepurpose.terminology.diseases import fetch_disease_keys, record_labels
from pyrepurpose.terminology.drug_lexicon import normalize_unknown_name
from pyrepurpose.terminology.drugs import filter_known_labels, resolve_labels
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import Connection, execute, fetch_column, fetch_rows, run_script
from pyrepurpose.warehouse.tables import insert_columns, insert_rows

logger = logging.getLogger(__name__)

type Entity = Literal["drug", "disease"]

ENTITIES: tuple[Entity, ...] = ("drug", "disease")
_DRUG_ID = re.compile(r"DB\d{5}|CHEMBL\d+", re.IGNORECASE)
# DrugCentral's ids are integers without a prefix, which any numeric label would match.
_DRUG_IDENTIFIERS_QUERY = """
    SELECT lower(identifier), drug FROM knowledge.drug_identifier
    WHERE system <> 'drugcentral' ORDER BY ALL"""


def delete_labeled_data(load: Load) -> None:
    """Delete the labels, similarities and indications of the earlier load of this kind and name."""
    run_script(load.connection, "knowledge/delete_labeled_data", kind=load.kind, name=load.name)


def insert_labels(load: Load, entity: Entity, labels: Iterable[str], *, in_matrix: bool) -> None:
    """Store `labels`, each keyed by its normalized text until `update_keys` runs.

    `in_matrix` means that they label one axis of a matrix, and so must keep distinct keys.
    """
    rows = (
        (load.kind, load.name, entity, label, in_matrix, normalize_unknown_name(label))
        for label in labels
    )
    insert_rows(load.connection, "knowledge.label", rows)


def count_known_labels(connection: Connection, entity: Entity, labels: Sequence[str]) -> int:
    """Return how many of `labels` a vocabulary or a loaded file lists as an `entity`."""
    if entity == "disease":
        known_labels = set(fetch_disease_keys(connection, labels))
    else:
        known_labels = {
            *_fetch_public_drug_keys(connection, labels),
            *filter_known_labels(connection, labels),
            *filter(_DRUG_ID.fullmatch, labels),
        }
    query = "SELECT label FROM knowledge.label WHERE entity = $entity"
    loaded = set(map(normalize_unknown_name, fetch_column(connection, query, entity=entity)))
    return sum(label in known_labels or normalize_unknown_name(label) in loaded for label in labels)


def update_keys(connection: Connection) -> None:
    """Resolve every loaded label again, and list the unmatched ones in `meta.unmapped`."""
    execute(
        connection, "CREATE OR REPLACE TEMP TABLE new_key (entity TEXT, label TEXT, new_key TEXT)"
    )
    for entity in ENTITIES:
        files = run_script(connection, "knowledge/list_labels_by_load", entity=entity).fetchall()
        all_labels = sorted({label for _, labels in files for label in labels})
        keys = resolve_key_collisions(
            _resolve_keys(connection, entity, all_labels),
            [labels for in_matrix, labels in files if in_matrix],
        )
        if keys:
            columns = {"entity": [entity] * len(keys), "label": list(keys)}
            insert_columns(connection, "new_key", columns | {"new_key": list(keys.values())})
        if entity == "disease":
            record_labels(connection, keys)
    run_script(connection, "knowledge/update_labels")


def resolve_key_collisions(keys: dict[str, str], matrices: list[list[str]]) -> dict[str, str]:
    """Return `keys`, by label, such that the labels of each of `matrices` have distinct keys.

    A label that collides is keyed by its normalized text instead, in every file.
    """
    while True:
        colliding_names: set[str] = set()
        for labels in matrices:
            key_counts = Counter(keys[label] for label in labels)
            colliding_names |= {
                normalize_unknown_name(label) for label in labels if key_counts[keys[label]] > 1
            }
        if not colliding_names:
            return keys
        names = {label: normalize_unknown_name(label) for label in keys}
        keys = keys | {label: name for label, name in names.items() if name in colliding_names}


def report_unmatched_labels(load: Load, entity: Entity) -> None:
    """Log how many `entity` labels of `load` match no other loaded data."""
    ((label_count, unmatched_count),) = run_script(
        load.connection,
        "knowledge/count_unmatched_labels",
        kind=load.kind,
        name=load.name,
        entity=entity,
    ).fetchall()
    if unmatched_count:
        logger.info(
            f"{unmatched_count:,} of its {label_count:,} {entity}s match nothing else that is "
            "loaded. They are kept under their own names; `status` lists them."
        )
    if unmatched_count > label_count / 2:
        logger.warning(
            f"Warning: check that all files label {entity}s alike. Names and codes are joined only "
            "once `load knowledge` has read MeSH, the Disease Ontology or the drug sources."
        )


def _resolve_keys(connection: Connection, entity: Entity, labels: list[str]) -> dict[str, str]:
    if entity == "disease":
        fallback_keys = {label: normalize_unknown_name(label) for label in labels}
        return fallback_keys | fetch_disease_keys(connection, labels)
    unknown_labels = sorted(set(labels) - filter_known_labels(connection, labels))
    public_keys = _fetch_public_drug_keys(connection, unknown_labels)
    return resolve_labels(connection, labels) | public_keys


def _fetch_public_drug_keys(connection: Connection, labels: Sequence[str]) -> dict[str, str]:
    """Return the key of each of `labels` that is an identifier or a name in the public sources."""
    keys = dict(fetch_rows(connection, _DRUG_IDENTIFIERS_QUERY))
    names = {label: normalize_unknown_name(label) for label in labels}
    return {label: keys[name] for label, name in names.items() if name in keys}
