"""Build the SQL that types the columns of a relation, in two passes.

The first pass casts the cells that are in a standard format. The second parses each distinct
remaining cell once, by the date order and decimal separator of its file, and joins the results.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.date_order import DateOrder, infer_date_order, validate_date_order
from pyrepurpose.readers.numbers import infer_decimal_separator
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    bind_parameters,
    execute,
    fetch_column,
    fetch_scalar,
    has_rows,
    join_sql,
    quote_identifier,
    read_sql_script,
    run_script,
)

_SQL_TYPES = {"text": "VARCHAR", "number": "DOUBLE", "time": "TIMESTAMP"}
# Only results carry abnormal flags. In another numeric column, `24 H` may be a duration.
_RESULT_COLUMNS = {"value", "valuenum", "value_as_number", "numeric_value"}
_UNPARSED_TEXT = "CASE WHEN $value IS NULL THEN trim_cell($text) END"


@dataclass(frozen=True)
class ParseOptions:
    """The user's `--dates` and `--decimal`. None means that the cells must determine it."""

    dates: DateOrder | None = None
    decimal: Literal["point", "comma"] | None = None


@dataclass(frozen=True)
class CellOrigin:
    """The file that cells come from."""

    location: str  # for error messages
    separator: str = ""  # between the cells of a text file
    is_workbook: bool = False


def build_first_pass_expressions(column: ColumnSpec, cell: Sql, cell_type: str) -> dict[str, Sql]:
    """Return the expressions of `column` and of its auxiliary columns, by column name.

    `cell` is the source column and `cell_type` its SQL type. If a number or time is parsed from
    text, `<name>_text` holds the cells left for the second pass. `<name>_has_three_decimals` flags
    a number such as 1.234, which is 1234 if the decimal separator is a comma.
    """
    is_float = cell_type in ("DOUBLE", "FLOAT")
    is_number = is_float or cell_type.endswith(("INT", "INTEGER")) or "DECIMAL" in cell_type
    text = bind_parameters(
        "format_float($cell)" if is_float else "CAST($cell AS VARCHAR)", cell=cell
    )
    if column.kind == "text":
        templates = {"": "$text"}
    elif column.kind == "time" and cell_type.startswith(("DATE", "TIMESTAMP")):
        templates = {
            "": "TRY_CAST($cell AS TIMESTAMP)",
            "_offset": "0" if "TIME ZONE" in cell_type else "CAST(NULL AS INTEGER)",
            "_has_time": "false" if cell_type == "DATE" else "true",
        }
    elif column.kind == "time":
        templates = {
            "": "parse_iso_timestamp($text)",
            "_offset": "parse_iso_offset($text)",
            "_has_time": "strlen($text) > 10",
            "_text": _UNPARSED_TEXT,
        }
    elif cell_type == "FLOAT":  # a cast through text keeps a 32-bit 5.6 equal to 5.6
        templates = {"": "CAST(CAST($cell AS VARCHAR) AS DOUBLE)"}
    elif is_number:
        templates = {"": "CAST($cell AS DOUBLE)"}
    else:
        templates = {
            "": "parse_simple_number($text)",
            "_text": _UNPARSED_TEXT,
            "_has_three_decimals": "has_three_decimals($text)",
        }
    value = quote_identifier(column.name)
    return {
        column.name + suffix: bind_parameters(template, cell=cell, text=text, value=value)
        for suffix, template in templates.items()
    }


def build_second_pass_query(
    connection: Connection,
    view: Sql,
    columns: Sequence[ColumnSpec],
    origin: CellOrigin,
    options: ParseOptions,
) -> Sql:
    """Return a query for `columns` with trimmed text, and numbers and times in any format.

    `view` holds the results of the first pass. Creates temporary lookup tables named after it.
    """
    view_columns = set(fetch_column(connection, "DESCRIBE $view", view=view))
    present_columns = [column for column in columns if column.name in view_columns]
    unparsed_names = {
        column.name
        for column in columns
        if f"{column.name}_text" in view_columns and _has_unparsed_cells(connection, view, column)
    }
    expressions = {name: _quote_column(name) for name in view_columns if not name.endswith("_text")}
    for column in present_columns:
        value = _quote_column(column.name)
        if column.kind == "text":
            value = _build_text_expression(connection, view, column)
        elif column.kind == "number":
            value = bind_parameters("keep_finite($value)", value=value)
        expressions[column.name] = value

    lookup_tables: dict[str, Sql] = {}
    if time_names := [c.name for c in columns if c.kind == "time" and c.name in unparsed_names]:
        table = quote_identifier(f"{view}_times")
        _collect_unparsed_cells(connection, view, time_names)
        _create_time_lookup(connection, table, origin, options)
        lookup_tables = dict.fromkeys(time_names, table)
    may_use_decimal_comma = origin.separator == ";" or options.decimal == "comma"
    for name in (column.name for column in present_columns if column.kind == "number"):
        flag = f"{name}_has_three_decimals"
        if flag in view_columns and (name in unparsed_names or may_use_decimal_comma):
            lookup_tables[name] = quote_identifier(f"{view}_{name}")
            _collect_unparsed_cells(connection, view, [name])
            separator = _create_number_lookup(
                connection, lookup_tables[name], view, name, origin, options
            )
            if separator == ",":
                expressions[name] = bind_parameters(
                    "rescale_thousands($value, $flag)",
                    value=expressions[name],
                    flag=_quote_column(flag),
                )
    return _join_lookup_tables(view, columns, expressions, lookup_tables)


def build_select_list(columns: Sequence[ColumnSpec], expressions: Mapping[str, Sql]) -> Sql:
    """Return a select list of `columns` and their auxiliary columns; NULL if no expression."""
    types = {column.name: _SQL_TYPES[column.kind] for column in columns}
    types |= {f"{column.name}_text": "VARCHAR" for column in columns if column.kind != "text"}
    for name in (column.name for column in columns if column.kind == "time"):
        types |= {f"{name}_offset": "SMALLINT", f"{name}_has_time": "BOOLEAN"}
    return join_sql(
        bind_parameters(
            "CAST($expression AS $type) AS $name",
            expression=expressions.get(name),
            type=Sql(sql_type),
            name=quote_identifier(name),
        )
        for name, sql_type in types.items()
    )


def _quote_column(name: str) -> Sql:
    return bind_parameters("first_pass.$name", name=quote_identifier(name))


def _join_lookup_tables(
    view: Sql,
    columns: Sequence[ColumnSpec],
    first_pass: Mapping[str, Sql],
    lookup_tables: Mapping[str, Sql],
) -> Sql:
    """Return a query that completes `first_pass` from the lookup table of each column name."""
    expressions, joins = dict(first_pass), []
    for index, (name, table) in enumerate(lookup_tables.items()):
        lookup = Sql(f"lookup_{index}")
        templates = {
            name: "coalesce($value, $lookup.parsed_value)",
            f"{name}_offset": "if($lookup.cell IS NULL, $value, $lookup.utc_offset)",
            f"{name}_has_time": "if($lookup.cell IS NULL, $value, $lookup.has_time)",
        }
        for key in templates.keys() & expressions.keys():
            expressions[key] = bind_parameters(templates[key], value=first_pass[key], lookup=lookup)
        expressions[f"{name}_text"] = bind_parameters("$lookup.invalid_cell", lookup=lookup)
        joins.append(
            bind_parameters(
                "LEFT JOIN $table AS $lookup ON $lookup.cell = $cell",
                table=table,
                lookup=lookup,
                cell=_quote_column(f"{name}_text"),
            )
        )
    return bind_parameters(
        "SELECT $items FROM $view AS first_pass $joins",
        items=build_select_list(columns, expressions),
        view=view,
        joins=join_sql(joins, " "),
    )


def _build_text_expression(connection: Connection, view: Sql, column: ColumnSpec) -> Sql:
    """Return the expression of a text column, which is cleaned only if a distinct cell needs it."""
    cell = _quote_column(column.name)
    cleaned = bind_parameters(
        "clean_text($cell, $na_is_text)", cell=cell, na_is_text=column.na_is_text
    )
    needs_cleaning = fetch_scalar(
        connection,
        "SELECT bool_or($cell IS DISTINCT FROM $cleaned) "
        "FROM (SELECT DISTINCT $name FROM $view) AS first_pass",
        cell=cell,
        cleaned=cleaned,
        name=quote_identifier(column.name),
        view=view,
    )
    return cleaned if needs_cleaning else cell


def _has_unparsed_cells(connection: Connection, view: Sql, column: ColumnSpec) -> bool:
    text = quote_identifier(f"{column.name}_text")
    return bool(fetch_scalar(connection, "SELECT count($text) FROM $view", text=text, view=view))


def _collect_unparsed_cells(connection: Connection, view: Sql, names: Sequence[str]) -> None:
    """Replace the temporary table `unparsed_cell` by the unparsed cells of the columns `names`."""
    queries = (
        bind_parameters(
            "SELECT $text AS cell FROM $view", text=quote_identifier(f"{name}_text"), view=view
        )
        for name in names
    )
    run_script(connection, "readers/collect_unparsed_cells", cells=join_sql(queries, " UNION ALL "))


def _create_number_lookup(
    connection: Connection,
    table: Sql,
    view: Sql,
    name: str,
    origin: CellOrigin,
    options: ParseOptions,
) -> str:
    """Parse `unparsed_cell` into `table`. Return the decimal separator of the column `name`."""
    numbers = bind_parameters(
        "SELECT cell, normalize_number($number) AS normalized, row_count FROM unparsed_cell",
        number=Sql("strip_flags(cell)" if name in _RESULT_COLUMNS else "cell"),
    )
    if options.decimal:
        separator = "," if options.decimal == "comma" else "."
    elif origin.separator == ";" or has_rows(connection, "unparsed_cell WHERE contains(cell, ',')"):
        all_numbers = bind_parameters(
            read_sql_script("readers/summarize_numbers"),
            unparsed_numbers=numbers,
            value=quote_identifier(name),
            has_three_decimals=quote_identifier(f"{name}_has_three_decimals"),
            view=view,
        )
        location = f"{origin.location}, column {name}"
        fix = "Add --decimal point or --decimal comma."
        separator = infer_decimal_separator(
            connection, all_numbers, location, origin.separator, fix
        )
    else:
        separator = "."
    value = bind_parameters("parse_number(normalized, $separator)", separator=separator)
    run_script(connection, "readers/create_lookup", table=table, value=value, cells=numbers)
    return separator


def _create_time_lookup(
    connection: Connection, table: Sql, origin: CellOrigin, options: ParseOptions
) -> None:
    """Parse `unparsed_cell` into `table`, in the date order of `options` or the inferred one."""
    run_script(connection, "readers/parse_timestamps")
    if options.dates:
        validate_date_order(connection, origin.location, options.dates)
    order = options.dates or infer_date_order(connection, origin.location)
    value = bind_parameters("$date + time_of_day", date=quote_identifier(order.replace("-", "_")))
    if origin.is_workbook:
        value = bind_parameters("coalesce($value, parse_serial_date(cell))", value=value)
    cells = bind_parameters(
        "SELECT *, has_time_field OR CAST($value AS TIME) <> TIME '00:00' AS has_time "
        "FROM timestamp_candidate",
        value=value,
    )
    run_script(connection, "readers/create_lookup", table=table, value=value, cells=cells)
    execute(connection, "DROP TABLE timestamp_candidate")
