"""`load similarity` and `load indications`."""

import logging
import re
from pathlib import Path
from typing import Literal

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.knowledge import labels
from pyrepurpose.ingest.knowledge.indication_file import LabelPair, read_indications
from pyrepurpose.ingest.knowledge.labels import Entity, count_known_labels
from pyrepurpose.ingest.knowledge.similarity_file import read_similarities
from pyrepurpose.readers.overrides import ColumnOverrides
from pyrepurpose.readers.text import DEFAULT_ENCODING
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.similarities import write_similarities
from pyrepurpose.warehouse.sql import Connection, fetch_rows, fetch_scalar
from pyrepurpose.warehouse.tables import insert_columns

logger = logging.getLogger(__name__)

_SIDER = re.compile(r"(?<![a-z])sider", re.IGNORECASE)


def load_similarity(
    load: Load,
    path: Path,
    entity: Entity,
    *,
    average: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """Store the similarities in `path` as the source `load.name`.

    Args:
        load: The load, of kind "drug similarity" or "disease similarity".
        path: A labeled square matrix, or rows of a,b,similarity.
        entity: What the labels denote.
        average: Whether to take the mean of an asymmetric pair instead of rejecting it.
        encoding: The encoding of a text file.
    """
    connection = load.connection
    file = read_similarities(path, average=average, encoding=encoding, limits=load.limits)
    labels.delete_labeled_data(load)
    _validate_entity(connection, path, entity, file.labels)
    labels.insert_labels(load, entity, file.labels, in_matrix=True)
    labels.update_keys(connection)
    query = "SELECT label, entity_key FROM knowledge.label WHERE kind = $kind AND name = $name"
    key_by_label = dict(fetch_rows(connection, query, kind=load.kind, name=load.name))
    keys = [key_by_label[label] for label in file.labels]
    table = "knowledge.loaded_similarity"
    write_similarities(connection, table, keys, file.matrix, entity=entity, source=load.name)
    load.record_files([path])
    load.record_attrition("similarities", file.kept_count, file.dropped)
    logger.info(f"The source '{load.name}' covers {len(keys):,} {entity}s.")
    labels.report_unmatched_labels(load, entity)


def load_indications(
    load: Load,
    path: Path,
    *,
    evaluation_only: bool | None = None,
    drugs_in: Literal["rows", "columns"] | None = None,
    overrides: ColumnOverrides | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """Store the indications in `path` as the set `load.name`.

    Args:
        load: The load, of kind "indications".
        path: Rows of drug,disease, or a labeled matrix of 0 and 1.
        evaluation_only: Whether to exclude the set from training. If None, it is excluded if the
            set or the file is named after SIDER.
        drugs_in: The axis of a matrix that holds the drugs. If None, it is inferred.
        overrides: The user's column names.
        encoding: The encoding of a text file.
    """
    connection = load.connection
    file = read_indications(path, overrides, encoding, load.limits)
    if evaluation_only is None:
        evaluation_only = bool(_SIDER.search(f"{load.name} {path.name}"))
    labels.delete_labeled_data(load)
    if not file.pairs:
        raise UserError(f"{path} lists no treatment. Check the file.")
    sets, dropped = {load.name: file.pairs}, file.dropped
    if file.strict_pairs and evaluation_only:
        sets[f"{load.name}_strict"] = file.strict_pairs
    elif file.strict_pairs:
        sets = {load.name: file.strict_pairs}
        dropped = dropped | {"0 in the indication column": len(file.pairs) - len(file.strict_pairs)}
    if file.axis_labels:
        drugs, diseases = file.axis_labels
        drug_axis = drugs_in or _infer_drug_axis(
            connection, *file.axis_labels, has_disease_corner=file.has_disease_corner
        )
        logger.info(f"Reading the matrix with drugs in {drug_axis}; --drugs-in changes that.")
        if drug_axis == "columns":
            drugs, diseases = diseases, drugs
            sets = {load.name: [(drug, disease) for disease, drug in file.pairs]}
    else:
        drugs, diseases = (sorted(set(column)) for column in zip(*sets[load.name], strict=True))
    labels.insert_labels(load, "drug", drugs, in_matrix=bool(file.axis_labels))
    labels.insert_labels(load, "disease", diseases, in_matrix=bool(file.axis_labels))
    labels.update_keys(connection)
    load.record_files([path])
    load.record_attrition("indications", len(sets[load.name]), dropped)
    for set_name, pairs in sets.items():
        _insert_set(load, set_name, pairs, evaluation_only)
    for entity in labels.ENTITIES:
        labels.report_unmatched_labels(load, entity)


def unload_labeled_data(load: Load) -> None:
    """Delete one load of similarities or indications, and resolve the remaining labels again."""
    labels.delete_labeled_data(load)
    labels.update_keys(load.connection)


def _validate_entity(connection: Connection, path: Path, entity: Entity, names: list[str]) -> None:
    """Raise if most of `names` are known as the other entity, and a minority as `entity`."""
    other_entity: Entity = "disease" if entity == "drug" else "drug"
    other_count = count_known_labels(connection, other_entity, names)
    if other_count > len(names) / 2 > count_known_labels(connection, entity, names):
        raise UserError(
            f"{path}: {other_count:,} of its {len(names):,} labels are known as {other_entity}s, "
            f"not {entity}s. Pass --of {other_entity}s; or, if a matrix of indications was loaded "
            "transposed, load that again with --drugs-in."
        )


def _infer_drug_axis(
    connection: Connection, rows: list[str], columns: list[str], *, has_disease_corner: bool
) -> str:
    """Return "rows", unless the corner cell or the known labels imply "columns"."""

    def count_matches(drugs: list[str], diseases: list[str]) -> int:
        drug_count = count_known_labels(connection, "drug", drugs)
        return drug_count + count_known_labels(connection, "disease", diseases)

    is_transposed = count_matches(rows, columns) < count_matches(columns, rows)
    return "columns" if has_disease_corner or is_transposed else "rows"


def _insert_set(load: Load, set_name: str, pairs: list[LabelPair], evaluation_only: bool) -> None:
    query = "SELECT name FROM knowledge.loaded_indication WHERE indication_set = $set_name LIMIT 1"
    if (owner := fetch_scalar(load.connection, query, set_name=set_name)) is not None:
        raise UserError(f"The load '{owner}' has a set '{set_name}'. Choose another --name.")
    drugs, diseases = zip(*pairs, strict=True)
    constants = {"name": load.name, "indication_set": set_name, "evaluation_only": evaluation_only}
    insert_columns(
        load.connection,
        "knowledge.loaded_indication",
        {column: [value] * len(pairs) for column, value in constants.items()}
        | {"drug_label": drugs, "disease_label": diseases},
    )
    purpose = "evaluation only" if evaluation_only else "training"
    logger.info(f"The set '{set_name}' has {len(pairs):,} pairs, for {purpose}.")
