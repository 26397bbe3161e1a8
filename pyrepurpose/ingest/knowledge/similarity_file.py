"""Read and validate a user's similarities: a labeled square matrix, or rows of a,b,similarity."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.limits import DEFAULT_LIMITS, ResourceLimits
from pyrepurpose.core.typing import BoolArray, FloatArray
from pyrepurpose.ingest.knowledge.matrix_labels import validate_label_count
from pyrepurpose.ingest.knowledge.similarity_cells import (
    PAIR_COLUMNS,
    PairRows,
    read_pair_rows,
    read_square_matrix,
)
from pyrepurpose.readers.layout import detect_layout
from pyrepurpose.readers.text import DEFAULT_ENCODING
from pyrepurpose.terminology.drug_lexicon import normalize_unknown_name

_SYMMETRY_TOLERANCE = 0.01  # the largest difference between two roundings to two decimals
_RANGE_TOLERANCE = 1e-5  # a single-precision cosine can exceed 1


@dataclass(frozen=True)
class SimilarityFile:
    """The content of a similarity file, and its row counts."""

    labels: list[str]  # of the entities that have at least one value
    matrix: FloatArray  # shape (labels, labels); symmetric, in [0, 1]
    kept_count: int
    dropped: dict[str, int]  # by reason


def read_similarities(
    path: Path,
    *,
    average: bool = False,
    encoding: str = DEFAULT_ENCODING,
    limits: ResourceLimits = DEFAULT_LIMITS,
) -> SimilarityFile:
    """Read `path`. If `average`, take the mean of an asymmetric pair instead of rejecting it."""
    layout = detect_layout(path, PAIR_COLUMNS, encoding=encoding)
    validate_label_count(str(path), len(layout.header) - 1)
    if pairs := read_pair_rows(layout, limits):
        labels, matrix, dropped = _pivot_pairs(path, pairs)
        kept_count, skipped = len(pairs.values) - sum(dropped.values()), pairs.skipped
        del pairs  # it can be larger than the matrix
    else:
        matrix_layout = detect_layout(path, (), encoding=encoding)
        labels, matrix, skipped = read_square_matrix(matrix_layout, limits)
        kept_count = int(_find_covered_labels(matrix).sum())
        dropped = {"no value for this label": len(labels) - kept_count}
    is_covered = _find_covered_labels(matrix)
    if not is_covered.all():
        labels = [labels[index] for index in np.flatnonzero(is_covered)]
        matrix = matrix[np.ix_(is_covered, is_covered)]
    if len(labels) < 2:
        raise UserError(f"{path} has similarities for fewer than two labels. Check the file.")
    _validate_range(path, labels, matrix)
    matrix = _make_symmetric(path, labels, matrix, average)
    return SimilarityFile(labels, matrix, kept_count, dropped | skipped)


def _pivot_pairs(path: Path, pairs: PairRows) -> tuple[list[str], FloatArray, dict[str, int]]:
    """Return the labels, their square matrix with NaN for absent pairs, and the dropped counts.

    Labels that differ only in case or spacing are merged.
    """
    label_by_key = {normalize_unknown_name(x): x for x in sorted(pairs.labels, reverse=True)}
    validate_label_count(str(path), size := len(label_by_key))
    index_by_key = {key: index for index, key in enumerate(sorted(label_by_key))}
    labels = [label_by_key[key] for key in index_by_key]
    indices = np.array([index_by_key[normalize_unknown_name(x)] for x in pairs.labels], np.int32)
    has_value = ~np.isnan(pairs.values)
    offsets = (indices[pairs.a] * size + indices[pairs.b])[has_value]
    values = pairs.values[has_value]
    flat_matrix = np.full(size * size, np.nan)
    flat_matrix[offsets] = values
    if len(conflicts := np.flatnonzero(flat_matrix[offsets] != values)):
        index = conflicts[0]
        location = pairs.get_location(int(np.flatnonzero(has_value)[index]))
        a, b = divmod(offsets[index], size)
        raise UserError(
            f"{location}: '{labels[a]}' and '{labels[b]}' are a duplicate pair, with "
            f"{values[index]:g} and {flat_matrix[offsets[index]]:g}. Keep one row."
        )
    duplicate_count = len(values) - int(np.sum(~np.isnan(flat_matrix)))
    dropped = {"no value": len(has_value) - len(values), "repeats a row": duplicate_count}
    return labels, flat_matrix.reshape(size, size), dropped


def _find_covered_labels(matrix: FloatArray) -> BoolArray:
    """Return whether each label has a value in its row or its column, with shape (labels,)."""
    has_value = ~np.isnan(matrix)
    return np.asarray(has_value.any(axis=0) | has_value.any(axis=1))


def _validate_range(path: Path, labels: list[str], matrix: FloatArray) -> None:
    is_outside = (matrix < -_RANGE_TOLERANCE) | (matrix > 1 + _RANGE_TOLERANCE)
    if is_outside.any():
        i, j = np.unravel_index(np.argmax(is_outside), matrix.shape)
        raise UserError(
            f"{path}: the similarity of '{labels[i]}' and '{labels[j]}' is {matrix[i, j]:g}, "
            f"outside the range 0 to 1 ({is_outside.sum():,} values are). Rescale the values."
        )
    if (matrix.diagonal() == 0).all():
        raise UserError(
            f"{path} has a diagonal of zeros, like a distance matrix. Convert distances to "
            "similarities; if these are similarities, set the diagonal to 1 or leave it empty."
        )


def _make_symmetric(path: Path, labels: list[str], matrix: FloatArray, average: bool) -> FloatArray:
    """Return the mean of `matrix` and its transpose.

    NaN is first replaced by the transposed entry, else by 0, or by 1 on the diagonal.
    """
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal(), nan=1))
    np.nan_to_num(matrix, copy=False)
    differences = matrix - matrix.T
    i, j = np.unravel_index(np.argmax(differences), differences.shape)
    if differences[i, j] > _SYMMETRY_TOLERANCE + _RANGE_TOLERANCE and not average:
        raise UserError(
            f"{path} is not symmetric: '{labels[i]}' to '{labels[j]}' is {matrix[i, j]:g}, and "
            f"the reverse is {matrix[j, i]:g}. Correct it, or pass --average to take the mean of "
            "the two directions."
        )
    sums = np.add(matrix, matrix.T, out=differences)  # reuses the buffer
    return np.clip(sums / 2, 0, 1, out=sums)
