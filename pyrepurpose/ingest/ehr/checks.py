"""Reject a load whose row counts or patient ids indicate a malformed export."""

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.ehr.error_examples import (
    PARSE_ERRORS,
    format_unknown_terms,
    format_unparsed_cells,
)
from pyrepurpose.ingest.ehr.staging import Staging
from pyrepurpose.ingest.ehr.validation import EVENT_STEPS, RowOutcomes
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    fetch_column,
    fetch_scalar,
    run_script,
)

MIN_REJECTED_ROWS = 3  # one invalid result of a rare test must not stop a scheduled load
_SCIENTIFIC_NOTATION = r"-?\d[.,]\d+[eE]\+\d+"
_FORMAT_HINT = "Export plain numbers and YYYY-MM-DD dates. "
_PARTIAL_HINT = "Nothing was changed. To load the valid rows, add --partial."


def validate_id_precision(connection: Connection) -> None:
    """Raise if a kept patient id is a rounded floating-point number."""
    query = "SELECT count(*) FROM kept_patient WHERE regexp_full_match(id, $pattern)"
    if rounded_count := fetch_scalar(connection, query, pattern=_SCIENTIFIC_NOTATION):
        raise UserError(
            f"{rounded_count:,} patient ids are in scientific notation, so digits are lost and "
            "different patients may share one. Export the id column as text."
        )


def validate_id_consistency(connection: Connection) -> None:
    """Raise if the tables format the same patient ids differently."""
    [(mismatch_count, distinct_count)] = run_script(
        connection, "ehr/validation/count_id_variants"
    ).fetchall()
    if mismatch_count > distinct_count:
        raise UserError(
            f"{mismatch_count:,} patient ids match between the tables only without their leading "
            "zeros, letter case or punctuation, so each patient would be split in two. Export the "
            f"id column as text in every table. {_PARTIAL_HINT}"
        )


def validate_replaced_tables(staging: Staging, replaced_steps: set[str]) -> None:
    """Raise if the export has no table for one of `replaced_steps`, which have stored data."""
    if missing_steps := sorted(replaced_steps - staging.steps):
        raise UserError(
            f"{staging.export.path} has no table of {' or '.join(missing_steps)}, so the loaded "
            "rows of that table would be deleted: a load replaces the whole export of its --name. "
            "Put all tables in one directory and load that, or run `unload ehr` first. "
            "Nothing was changed."
        )


def validate_parse_rates(staging: Staging) -> None:
    """Raise if most results of one test, or most prescriptions, cannot be parsed."""
    connection, path = staging.connection, staging.export.path
    if group := _find_unparsed_group(connection, Sql("lab_outcome"), Sql("lab")):
        lab, unparsed_count, row_count = group
        raise UserError(
            f"{path}: {unparsed_count:,} of {row_count:,} results of {lab} cannot be read."
            f"{format_unparsed_cells(staging, 'labs', lab)}\n{_FORMAT_HINT}"
            f"Or map the test to none with `load terms`. {_PARTIAL_HINT}"
        )
    if group := _find_unparsed_group(connection, Sql("prescription_outcome"), Sql("true")):
        _, unparsed_count, row_count = group
        raise UserError(
            f"{path}: {unparsed_count:,} of {row_count:,} prescriptions cannot be read."
            f"{format_unparsed_cells(staging, 'prescriptions')}\n{_FORMAT_HINT}{_PARTIAL_HINT}"
        )


def validate_kept_counts(
    load: Load, staging: Staging, outcomes: RowOutcomes, replaced_steps: set[str]
) -> None:
    """Raise if no row of a step would be kept, although some are expected.

    Rows are expected if several are invalid, if the step is one of `replaced_steps`, which have
    stored data, or if the load would otherwise be empty.
    """
    is_load_empty = not any(outcomes[step][None] for step in EVENT_STEPS)
    # Rows dropped for these reasons were read correctly, so they do not indicate a wrong export.
    benign_reasons = {
        "another kind of event",
        *fetch_column(load.connection, "SELECT DISTINCT drop_reason FROM mapped_product"),
    }
    for step in EVENT_STEPS:
        counts = outcomes[step]
        invalid_count = sum(count for key, count in counts.items() if key not in benign_reasons)
        expects_rows = invalid_count >= MIN_REJECTED_ROWS or (
            step in staging.steps and (step in replaced_steps or is_load_empty)
        )
        if expects_rows and not counts[None]:
            reasons = "".join(f"\n  {count:,}: {reason}" for reason, count in counts.most_common())
            raise UserError(
                f"{staging.export.path}: no rows of {step} would be kept"
                f"{'.' if reasons else ': it has none.'}{reasons}"
                f"{format_unparsed_cells(staging, step)}"
                f"{format_unknown_terms(load) if step == 'labs' else ''}\n"
                f"{_FORMAT_HINT if counts.keys() & PARSE_ERRORS else ''}{_PARTIAL_HINT}"
            )


def _find_unparsed_group(
    connection: Connection, outcome_table: Sql, group_expression: Sql
) -> tuple[str, int, int] | None:
    """Return (key, unparsed row count, row count) of the worst group that is mostly unparsed."""
    return run_script(
        connection,
        "ehr/validation/find_unparsed_group",
        outcome_table=outcome_table,
        group_expression=group_expression,
        parse_errors=PARSE_ERRORS,
        min_row_count=MIN_REJECTED_ROWS,
    ).fetchone()
