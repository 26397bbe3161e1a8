"""Convert the cells of a similarity file to arrays: in bulk if it is regular, else row by row."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.core.typing import FloatArray, IntArray
from pyrepurpose.ingest.knowledge.matrix_labels import (
    get_column_labels,
    validate_label_count,
    validate_labels,
)
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.layout import TableLayout, detect_layout, validate_columns
from pyrepurpose.readers.table import Table, read_table
from pyrepurpose.readers.table_scanner import IrregularFileError, iter_rows, scan_bulk
from pyrepurpose.readers.unread import report_columns
from pyrepurpose.terminology.drug_lexicon import normalize_unknown_name
from pyrepurpose.warehouse.similarities import MAX_LABELS

MAX_ROWS = MAX_LABELS**2
PAIR_COLUMNS = (
    ColumnSpec("a", ("drug_a", "drug1", "disease_a", "disease1", "id1", "source", "from")),
    ColumnSpec("b", ("drug_b", "drug2", "disease_b", "disease2", "id2", "target", "to")),
    ColumnSpec("similarity", ("sim", "score", "value", "weight", "tanimoto", "cosine", "jaccard")),
)
_LABEL_TYPE = pa.dictionary(pa.int32(), pa.string())
_PAIR_TYPES = {"a": _LABEL_TYPE, "b": _LABEL_TYPE, "similarity": pa.float64()}
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class PairRows:
    """The rows of a long-format file. Each array has shape (rows,)."""

    labels: list[str]  # distinct, as written
    a: IntArray  # indices in `labels`
    b: IntArray
    values: FloatArray  # NaN if missing
    get_location: Callable[[int], str]  # of a row index, for error messages
    skipped: dict[str, int]  # counts of non-data rows by reason


def read_pair_rows(layout: TableLayout, limits: ResourceLimits) -> PairRows | None:
    """Return the rows of a long-format file, or None if the file is a matrix.

    `layout` was detected with `PAIR_COLUMNS`. Three columns with other names, or without a header,
    are read as pairs too.
    """
    if len(layout.positions) == len(PAIR_COLUMNS):
        validate_columns(layout, PAIR_COLUMNS, "")
        with suppress(IrregularFileError):
            pairs = _scan_pairs(layout)
            report_columns(layout.path.name, layout)
            return pairs
        table = read_table(layout.path, PAIR_COLUMNS, encoding=layout.encoding, limits=limits)
        return _extract_pairs(table, list(_PAIR_TYPES))
    layout = detect_layout(layout.path, (), encoding=layout.encoding)
    if not _is_long_format(layout):
        return None
    has_header = not _NUMBER.fullmatch(layout.header[2])
    positions = {name: index for index, name in enumerate(_PAIR_TYPES)}
    header_line = layout.header_line if has_header else layout.header_line - 1
    with suppress(IrregularFileError):
        return _scan_pairs(replace(layout, positions=positions, header_line=header_line))
    table = read_table(layout.path, has_header=has_header, encoding=layout.encoding, limits=limits)
    return _extract_pairs(table, range(3))


def read_square_matrix(
    layout: TableLayout, limits: ResourceLimits
) -> tuple[list[str], FloatArray, dict[str, int]]:
    """Return the labels, the values with shape (labels, labels), and the non-data row counts."""
    location = layout.location
    if len(layout.header) < 3 or any(re.fullmatch(r"0[.,]\d+", cell) for cell in layout.header):
        raise UserError(
            f"{location} is neither a matrix with labels in its first row and column, nor rows "
            "under the header a,b,similarity. Add the labels or the header."
        )
    if layout.header[-1]:
        with suppress(IrregularFileError):
            labels, matrix = _scan_matrix(layout)
            return validate_labels(location, "column", labels), matrix, {}
    table = read_table(layout.path, encoding=layout.encoding, limits=limits)
    column_labels = get_column_labels(table)
    row_labels = validate_labels(location, "row", table.get_texts(0))
    row_keys = list(map(normalize_unknown_name, row_labels))
    indices = {normalize_unknown_name(label): i for i, label in enumerate(column_labels, 1)}
    if unpaired_keys := indices.keys() ^ set(row_keys):
        key = min(unpaired_keys)
        raise UserError(
            f"{location} is not a square matrix with the same labels on both sides: it has "
            f"{len(row_labels):,} rows and {len(column_labels):,} columns, and '{key}' labels a "
            f"{'column' if key in indices else 'row'} only. Give each label a row and a column, "
            "or give rows under the header a,b,similarity."
        )
    return row_labels, table.parse_matrix([indices[key] for key in row_keys]), table.skipped


def _is_long_format(layout: TableLayout) -> bool:
    """Return whether `layout` has three columns that are not a labeled 2 x 2 matrix."""
    if len(layout.header) != 3 or not layout.header[0] or layout.header[2] == "__index_level_0__":
        return False
    if "dist" in layout.header[2].lower():
        raise UserError(
            f"{layout.location}: the column '{layout.header[2]}' seems to hold distances. "
            "Convert them to similarities from 0 to 1 and name the column 'similarity'."
        )
    row_keys = {normalize_unknown_name(cells[0]) for _, cells in islice(iter_rows(layout), 3)}
    return not set(map(normalize_unknown_name, layout.header[1:])) <= row_keys


def _extract_pairs(table: Table, columns: Sequence[str] | Sequence[int]) -> PairRows:
    cells = np.array(table.get_texts(columns[0]) + table.get_texts(columns[1]), dtype=object)
    codes, labels = pd.factorize(cells)
    if (codes < 0).any():
        location = table.get_location(int(np.argmax(codes < 0)) % len(table))
        raise UserError(f"{location}: a label is missing. Fill it in or remove the row.")
    a, b = codes.reshape(2, len(table))
    values = table.parse_numbers(columns[2])
    return PairRows(list(labels), a, b, values, table.get_location, table.skipped)


def _scan_pairs(layout: TableLayout) -> PairRows:
    """Read the columns of `_PAIR_TYPES` in bulk, or raise `IrregularFileError`."""
    column_types = {layout.positions[name]: data_type for name, data_type in _PAIR_TYPES.items()}
    codes: dict[str, int] = {}
    batches, row_count = [], 0
    for a, b, values in scan_bulk(layout, column_types):
        if (row_count := row_count + len(a)) > MAX_ROWS:
            raise UserError(
                f"{layout.location} is over the limit of {MAX_ROWS:,} rows. Give each pair once."
            )
        batches.append((_encode_labels(a, codes), _encode_labels(b, codes), _to_numpy(values)))
        validate_label_count(layout.location, len({label.lower() for label in codes}))
    if not row_count:
        raise IrregularFileError
    a, b, values = map(np.concatenate, zip(*batches, strict=True))
    return PairRows(list(codes), a, b, values, lambda row: f"{layout.location}, row {row + 1}", {})


def _scan_matrix(layout: TableLayout) -> tuple[list[str], FloatArray]:
    """Read a matrix in bulk. Raise `IrregularFileError` unless rows are in the columns' order."""
    label_index = _find_label_column(layout)
    value_indices = [index for index in range(len(layout.header)) if index != label_index]
    labels = [layout.header[index] for index in value_indices]
    matrix, row_count = np.empty((len(labels), len(labels))), 0
    column_types = {label_index: pa.string()} | dict.fromkeys(value_indices, pa.float64())
    for row_labels, *columns in scan_bulk(layout, column_types):
        rows = slice(row_count, row_count := row_count + len(row_labels))
        if row_labels.to_pylist() != labels[rows]:
            raise IrregularFileError
        matrix[rows] = np.array([_to_numpy(column) for column in columns]).T
    if row_count != len(labels):
        raise IrregularFileError
    return labels, matrix


def _find_label_column(layout: TableLayout) -> int:
    """Return the index of the row labels: 0, or the last where pandas wrote a Parquet index."""
    if layout.separator or layout.sheet:
        return 0
    is_last = pa.types.is_floating(pq.read_schema(layout.path).types[0])
    return len(layout.header) - 1 if is_last else 0


def _encode_labels(column: pa.DictionaryArray, codes: dict[str, int]) -> IntArray:
    """Return the code of each label in `column`, adding new labels to `codes`."""
    if column.null_count:
        raise IrregularFileError
    indices = column.indices.to_numpy()
    dictionary_codes = np.zeros(len(column.dictionary), np.int32)
    used_indices = np.flatnonzero(np.bincount(indices))
    labels = column.dictionary.take(used_indices).to_pylist()
    for index, label in zip(used_indices, labels, strict=True):
        if not label.strip() or '"' in label:
            raise IrregularFileError
        dictionary_codes[index] = codes.setdefault(label.strip(), len(codes))
    return dictionary_codes[indices]


def _to_numpy(column: pa.Array) -> FloatArray:
    return column.to_numpy(zero_copy_only=False)
