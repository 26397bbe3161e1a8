"""Read a file of effects, in long or matrix layout, into one row per product and test."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pyrepurpose.core.errors import UserError
from pyrepurpose.core.estimates import INCONCLUSIVE, NO_UNCERTAINTY, OK, Z_95
from pyrepurpose.core.formulas import unescape_formula
from pyrepurpose.core.limits import DEFAULT_LIMITS, ResourceLimits
from pyrepurpose.core.typing import FloatArray, IntArray
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.layout import detect_layout
from pyrepurpose.readers.table import Table, read_table
from pyrepurpose.readers.text import DEFAULT_ENCODING
from pyrepurpose.terminology.labs import LOINC, LabResolver

logger = logging.getLogger(__name__)

DRUG_COLUMN = ColumnSpec(
    "drug",
    ("drug name", "generic name", "gene name", "ingredient", "product", "medication", "name"),
)
PATIENT_COUNT_COLUMN = ColumnSpec(
    "n_patients", ("patients", "number of patients", "n"), required=False
)
PRESCRIPTION_COUNT_ALIASES = ("prescriptions", "prescription count", "drug frequency")
_TEST_COLUMN = ColumnSpec(
    "lab", ("test", "lab test", "test name", "lab name", "loinc", "analyte", "outcome")
)
_OPTIONAL_ALIASES = {
    "effect": ("estimate", "beta", "coefficient", "coef", "effect size", "change", "value"),
    "sign": ("direction",),
    "unit": ("units",),
    "std_error": ("se", "standard error", "stderr", "sem"),
    "ci_low": ("ci lower", "lower ci", "conf low", "lower", "lcl", "ci 95 lower", "lower 95"),
    "ci_high": ("ci upper", "upper ci", "conf high", "upper", "ucl", "ci 95 upper", "upper 95"),
    "p_value": ("p", "pval"),
    "q_value": ("q", "qval", "fdr", "p adjusted", "padj"),
    "status": (),
    "site": ("hospital", "centre", "center"),
    "n_prescriptions": PRESCRIPTION_COUNT_ALIASES,
}
_LONG_COLUMNS = [
    DRUG_COLUMN,
    _TEST_COLUMN,
    PATIENT_COUNT_COLUMN,
    *(ColumnSpec(*item, required=False) for item in _OPTIONAL_ALIASES.items()),
]
SIZE_COLUMNS = ["effect", "std_error", "ci_low", "ci_high"]
_CENSORED_COLUMNS = ["p_value", "q_value", "n_patients", "n_prescriptions"]
_OUTPUT_COLUMNS = [
    "product",
    "test",
    "unit",
    "site",
    "status",
    "line",
    "sign",
    *SIZE_COLUMNS,
    *_CENSORED_COLUMNS,
]
_DIRECTIONS = {"up": 1, "+": 1, "down": -1, "-": -1, "no": 0, "none": 0}
_LABEL_WITH_UNIT = re.compile(r"(.+?)\s*(?:\((.+)\)|\[(.+)\]|,([^,]+))")
_CENSORED_VALUE = re.compile(
    r"[<≤]=? ?(?P<upper_bound>\d*[.,]?\d+(e-\d+)?)|[>≥]=? ?\d*[.,]?\d+|n\.?s\.?", re.IGNORECASE
)
_NUMBER_OR_MISSING = re.compile(r"[\W\d]+(e[\W\d]+)?|#?n/?a|nan|null|none", re.IGNORECASE)
_MIN_SIGN_COUNT = 20  # fewer cells of 1 and -1 may be sizes by chance


def read_effects(
    path: Path,
    labs: LabResolver,
    encoding: str = DEFAULT_ENCODING,
    limits: ResourceLimits = DEFAULT_LIMITS,
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Read the estimates in `path`. `labs` identifies the axis of tests in a matrix.

    Returns:
        A frame of `_OUTPUT_COLUMNS`, in the file's names and units, and the skipped line counts by
        reason. A missing standard error is derived from the interval or the p-value.
    """
    layout = detect_layout(path, _LONG_COLUMNS, encoding=encoding)
    column_names = layout.positions.keys()
    test_column_count = sum(_is_test(column_name, labs) for column_name in layout.header)
    is_long = bool({"effect", "sign"} & column_names) or ({"drug", "lab"} <= column_names)
    is_matrix = not is_long or test_column_count >= 2
    if is_matrix:
        table = read_table(path, encoding=encoding, limits=limits)
        estimates = _parse_matrix(table, labs)
    else:
        table = read_table(path, _LONG_COLUMNS, encoding=encoding, limits=limits)
        estimates = _parse_long_table(table)
    estimates = estimates.reindex(columns=_OUTPUT_COLUMNS)
    estimates["status"] = estimates.status.astype(object).fillna(OK)
    _validate_estimates(estimates, table.layout.location)
    estimates = _suppress_unsupported_signs(
        _derive_standard_errors(estimates), table.layout.location, is_matrix=is_matrix
    )
    return estimates, table.skipped


def _parse_long_table(table: Table) -> pd.DataFrame:
    if "effect" not in table and "sign" not in table:
        raise UserError(
            f"{table.layout.location} has no column 'effect' (or estimate, beta, sign). "
            f"Its columns are: {', '.join(table.header[:30])}. Add or rename the column."
        )
    statuses = [" ".join((text or OK).lower().split()) for text in table.get_texts("status")]
    text_columns = {"product": "drug", "test": "lab", "unit": "unit", "site": "site"}
    return pd.DataFrame(
        {
            name: list(map(unescape_formula, table.get_texts(column)))
            for name, column in text_columns.items()
        }
        | {name: table.parse_numbers(name) for name in SIZE_COLUMNS}
        | {name: parse_censored_numbers(table, name) for name in _CENSORED_COLUMNS}
        | {"sign": _parse_signs(table), "status": statuses, "line": table.line_numbers}
    )


def _parse_matrix(table: Table, labs: LabResolver) -> pd.DataFrame:
    """Unpivot a matrix of drugs by tests, or of tests by drugs if its row labels are tests."""
    label_index = next(
        (index for index in range(len(table.header)) if _is_label_column(table, index)), None
    )
    value_indexes = [index for index in range(len(table.header)) if index != label_index]
    row_labels = [] if label_index is None else table.get_texts(label_index)
    column_labels = [table.header[index] for index in value_indexes]
    row_test_count, column_test_count = (
        sum(_is_test(label, labs) for label in side) for side in (row_labels, column_labels)
    )
    if label_index is None or not (row_test_count or column_test_count):
        raise UserError(
            f"{table.layout.location} is not a table of drug effects. Give it the columns drug, "
            "lab and effect, or a named row for each drug and a column for each test, such as ldl."
        )
    # Some drugs are named like tests (calcium, iron), so compare fractions rather than counts.
    has_tests_in_rows = row_test_count * len(column_labels) > column_test_count * len(row_labels)
    value_indexes = [
        index
        for index in value_indexes
        if (table.header[index] or index > label_index)
        and (_is_test(table.header[index], labs) or not _is_text_column(table, index))
    ]
    column_labels = [table.header[index] for index in value_indexes]
    values = table.parse_matrix(value_indexes)
    row, column = np.nonzero(~np.isnan(values))
    axes: list[tuple[Sequence[str | None], IntArray]] = [(row_labels, row), (column_labels, column)]
    (drugs, drug_index), (tests, test_index) = reversed(axes) if has_tests_in_rows else axes
    tests_and_units = np.array(
        [_split_test_and_unit(label or "", labs) for label in tests], dtype=object
    )
    cells = values[row, column]
    has_only_signs = np.isin(cells, (-1, 0, 1)).all() and np.count_nonzero(cells) >= _MIN_SIGN_COUNT
    if has_only_signs:
        logger.info(
            f"{table.layout.location} holds only -1, 0 and 1, so it is read as signs without sizes."
        )
    return pd.DataFrame(
        {
            "product": np.array([label or None for label in drugs], dtype=object)[drug_index],
            "test": tests_and_units[test_index, 0],
            "unit": tests_and_units[test_index, 1],
            "sign" if has_only_signs else "effect": cells,
            "line": np.array(table.line_numbers, dtype=int)[row],
        }
    )


def parse_censored_numbers(table: Table, column: str) -> FloatArray:
    """Return `column` as one float per row, accepting censored values.

    A p-value of `<0.001` is the next float under 0.001, and `>0.05` or `NS` is 1. A censored
    count, such as `<11`, is NaN.
    """
    bounds = {
        row: match
        for row, text in enumerate(table.get_texts(column))
        if text and (match := _CENSORED_VALUE.fullmatch(text))
    }
    numbers = table.clear_cells(column, bounds).parse_numbers(column)
    for row, bound in bounds.items() if column.endswith("_value") else ():
        upper_bound = bound["upper_bound"]
        numbers[row] = np.nextafter(float(upper_bound.replace(",", ".")), 0) if upper_bound else 1
    return numbers


def _parse_signs(table: Table) -> FloatArray:
    words = [(text or "").lower() for text in table.get_texts("sign")]
    if set(words) <= {"", *_DIRECTIONS}:
        return np.array([_DIRECTIONS.get(word, np.nan) for word in words], dtype=float)
    return table.parse_numbers("sign")


def _is_label_column(table: Table, column: int) -> bool:
    """Return whether most cells are names, unlike effects or the row index of pandas and R."""
    return 2 * sum(map(_is_name, table.get_texts(column))) > len(table)


def _is_name(text: str | None) -> bool:
    return bool(text and (LOINC.fullmatch(text) or not _NUMBER_OR_MISSING.fullmatch(text)))


def _is_text_column(table: Table, column: int) -> bool:
    return all(map(_is_name, filter(None, table.get_texts(column))))


def _is_test(label: str | None, labs: LabResolver) -> bool:
    return labs.find_key(_split_test_and_unit(label or "", labs)[0]) is not None


def _split_test_and_unit(label: str, labs: LabResolver) -> tuple[str, str | None]:
    """Split `label` into test and unit. `LDL (mmol/L)` has a unit; `Albumin (serum)` has none."""
    parts = _LABEL_WITH_UNIT.fullmatch(label)
    if parts and not labs.find_key(label) and labs.find_key(parts[1]):
        return parts[1], (parts[2] or parts[3] or parts[4]).strip()
    return label, None


def _validate_estimates(estimates: pd.DataFrame, location: str) -> None:
    tolerance = 0.01 * (estimates.ci_high - estimates.ci_low).abs()  # for rounded values
    violations = {
        "a p-value or q-value must be from 0 to 1": ~estimates.p_value.fillna(0).between(0, 1)
        | ~estimates.q_value.fillna(0).between(0, 1),
        "a standard error cannot be negative": estimates.std_error < 0,
        "a number is too large": (estimates[SIZE_COLUMNS].abs() > 1e100).any(axis=1),
        "a count must be from 0 to 2,000,000,000": ~estimates.n_patients.fillna(0).between(0, 2e9)
        | ~estimates.n_prescriptions.fillna(0).between(0, 2e9),
        "the effect must lie from ci_low to ci_high": (
            estimates.ci_low > estimates.effect + tolerance
        )
        | (estimates.ci_high < estimates.effect - tolerance),
        "a sign must be -1, 0 or 1": ~estimates.sign.fillna(0).isin([-1, 0, 1]),
        "the sign is the opposite of the effect's": estimates.sign * estimates.effect < 0,
    }
    for rule, is_violated in violations.items():
        if is_violated.any():
            raise UserError(
                f"{location}, line {estimates.line[is_violated].iloc[0]}: {rule}. Correct it."
            )


def _derive_standard_errors(estimates: pd.DataFrame) -> pd.DataFrame:
    """Fill each missing `std_error` from the 95% interval, or else from the p-value."""
    from_interval = (estimates.ci_high - estimates.ci_low) / (2 * Z_95)
    from_p = estimates.effect.abs() / -ndtri(estimates.p_value / 2)
    candidates = pd.concat([estimates.std_error, from_interval, from_p], axis=1)
    usable = candidates.where((candidates > 1e-50) & (candidates < 1e100))
    return estimates.assign(std_error=usable.bfill(axis=1).iloc[:, 0])


def _suppress_unsupported_signs(
    estimates: pd.DataFrame, location: str, *, is_matrix: bool
) -> pd.DataFrame:
    """Withhold the sign of each estimate without evidence of significance.

    At a site without errors or p-values, only zeros show that a threshold was applied. A long file
    of signs without sizes is a list of findings, which needs no threshold.
    """
    sites = estimates.site.astype(object).fillna("")

    def has_any_in_site(flags: pd.Series) -> pd.Series:
        return flags.groupby(sites).transform("any")

    has_uncertainty = estimates[["std_error", "p_value", "q_value"]].notna().any(axis=1)
    is_zero = (estimates.effect == 0) | (estimates.sign == 0) | (estimates.status == INCONCLUSIVE)
    needs_threshold = has_any_in_site(estimates.effect.notna()) | is_matrix
    is_unthresholded = needs_threshold & ~has_any_in_site(has_uncertainty | is_zero)
    has_significance = has_uncertainty | estimates.sign.notna()
    is_size_only = ~has_significance & (estimates.effect.fillna(0) != 0)
    is_ok = (estimates.status == OK) & (estimates.effect.notna() | estimates.sign.notna())
    is_withheld = is_ok & (is_unthresholded | (is_size_only & has_any_in_site(has_significance)))
    if unthresholded_count := (is_ok & is_unthresholded).sum():
        logger.warning(
            f"{location} has {unthresholded_count:,} effects with no errors, no p-values and no "
            "zeros, so they get no signs. Add a column std_error or p_value, or include the "
            "effects that are not significant as 0."
        )
    if (is_ok & is_size_only & ~is_withheld).any():
        logger.warning(
            f"{location} gives no errors or p-values, so every effect but 0 counts as significant."
        )
    return estimates.assign(status=estimates.status.mask(is_withheld, NO_UNCERTAINTY))
