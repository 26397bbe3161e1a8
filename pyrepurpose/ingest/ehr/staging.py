"""Read the tables that an adapter declares into temporary views, and track what was read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from pyrepurpose.ingest.ehr import unread_parts
from pyrepurpose.ingest.ehr.detectors import get_detectors
from pyrepurpose.ingest.ehr.export import Export, TableFile
from pyrepurpose.ingest.ehr.options import RecordOptions
from pyrepurpose.ingest.ehr.table_spec import TableSpec
from pyrepurpose.ingest.ehr.time_columns import assign_time_columns
from pyrepurpose.readers import file_formats, unread
from pyrepurpose.readers.cell_parsing import CellOrigin
from pyrepurpose.readers.columns import find_columns
from pyrepurpose.readers.layout import TableLayout, find_layout, validate_columns
from pyrepurpose.readers.views import ViewBuilder
from pyrepurpose.readers.workbook import split_sheets
from pyrepurpose.warehouse.sql import (
    Connection,
    Sql,
    execute,
    fetch_column,
    fetch_rows,
    join_sql,
    run_script,
)

_SAMPLE_QUERY = "SELECT COLUMNS(*)::VARCHAR FROM $relation LIMIT $row_count"


@dataclass
class Staging:
    """The state of reading one export.

    Attributes:
        files: The files that were read.
        steps: The attrition steps for which the export has a table.
        layouts: The layouts of the files that were read, by step.
        skipped_counts: The rows that never reached a view, by step and drop reason.
    """

    export: Export
    view_builder: ViewBuilder
    options: RecordOptions
    files: set[Path] = field(default_factory=set)
    steps: set[str] = field(default_factory=set)
    layouts: dict[str, list[TableLayout]] = field(default_factory=lambda: defaultdict(list))
    skipped_counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _read_parts: set[TableFile] = field(default_factory=set)
    _source_columns: set[str] = field(default_factory=set)
    _declared_columns: set[str] = field(default_factory=set)

    @property
    def connection(self) -> Connection:
        return self.view_builder.connection

    def read_table(self, table: TableSpec, parts: Sequence[TableFile] | None = None) -> bool:
        """Create the view of `table` from `parts`, by default those that have its name.

        Returns whether there are any parts. Without them, the view is empty.
        """
        parts = self.export.find_parts(*table.source_names) if parts is None else parts
        for column in table.columns:
            self._declared_columns |= {f"{table.name}.{column.name}", column.name}
        queries = [self._scan_relation(part, table) for part in parts if part.relation]
        layouts = self._find_layouts([part for part in parts if not part.relation], table)
        skipped_counts = self.skipped_counts[table.step or table.name]
        for (is_parquet, _), group in groupby(
            layouts, lambda layout: (file_formats.is_parquet(layout.path), layout.header)
        ):
            if is_parquet:
                queries.append(self.view_builder.read_parquet(list(group), table.columns))
            else:
                queries += [
                    self.view_builder.read_file(layout, table.columns, skipped_counts)
                    for layout in group
                ]
        self.create_view(
            f"raw_{table.name}", queries or [self.view_builder.build_empty_query(table.columns)]
        )
        self.files.update(part.path for part in parts)
        if table.step and parts:
            self.steps.add(table.step)
            self.layouts[table.step] += layouts
        return bool(parts)

    def read_tables(self, tables: Iterable[TableSpec]) -> None:
        """Create the view of each of `tables`."""
        for table in tables:
            self.read_table(table)

    def create_view(self, name: str, queries: Iterable[Sql]) -> None:
        """Create the temporary view `name` as the concatenation of `queries`."""
        union = join_sql(queries, " UNION ALL ")
        execute(self.connection, "CREATE TEMP VIEW $name AS $union", name=Sql(name), union=union)

    def run_scripts(self, *names: str) -> None:
        """Run the scripts `names` of `sql/scripts/ehr/formats/`, in order."""
        for name in names:
            run_script(self.connection, f"ehr/formats/{name}")

    def validate_coverage(self) -> None:
        """Raise if `--column` had no effect or a part of a table was missed. Log unread files."""
        self.options.overrides.validate_names(self._declared_columns)
        self.options.overrides.validate_source_names(self._source_columns)
        parts = list(unread_parts.find_unread_parts(self.export, self.files, self._read_parts))
        unread_parts.validate_unread_parts(self.export, parts, self.layouts)
        unread_parts.report_unread_parts(self.export, parts)

    def _find_layouts(self, parts: Sequence[TableFile], table: TableSpec) -> list[TableLayout]:
        """Return the layout of each file and sheet of `parts`, with its columns validated."""
        columns = self.options.overrides.apply(table.name, table.columns)
        hint = _format_column_hint(table)
        layouts: list[TableLayout] = []
        for part in parts:
            layout = find_layout(
                part.path, columns, sheet=part.sheet, fix=hint, encoding=self.options.encoding
            )
            layout = replace(layout, quoted=not (table.unquoted_tabs and layout.separator == "\t"))
            layouts += [layout] if part.sheet else split_sheets(layout, columns, fix=hint)[0]
        self._read_parts.update(TableFile(layout.path, layout.sheet) for layout in layouts)
        positions: dict[tuple[str, ...], dict[str, int]] = {}
        for layout in layouts:
            if (header := tuple(layout.header)) not in positions:
                sample_reader = partial(unread.read_sample, layout)
                positions[header] = self._resolve_columns(layout, table, sample_reader).positions
        return [replace(layout, positions=positions[tuple(layout.header)]) for layout in layouts]

    def _resolve_columns(
        self,
        layout: TableLayout,
        table: TableSpec,
        read_sample: Callable[[], Sequence[Sequence[Any]]],
    ) -> TableLayout:
        """Return `layout` corrected by a sample of rows. Raise if a relevant column is unread."""
        self._source_columns.update(layout.header)
        if not table.step:
            return layout
        overrides = self.options.overrides
        if detectors := get_detectors(table.step, table.columns):
            sample = read_sample()
            columns = overrides.apply(table.name, table.columns)
            layout = assign_time_columns(layout, columns, sample)
            unread.validate_unread_columns(layout, sample, detectors, overrides, table.name)
        unread.report_columns(table.name, layout)
        return layout

    def _scan_relation(self, part: TableFile, table: TableSpec) -> Sql:
        """Return the query of `part`, which is a table of an attached database."""
        assert part.relation
        columns = self.options.overrides.apply(table.name, table.columns)
        header = fetch_column(self.connection, "DESCRIBE $relation", relation=part.relation)
        layout = TableLayout(part.path, header, 0, find_columns(header, columns), sheet=table.name)
        validate_columns(layout, columns, _format_column_hint(table))
        sample_reader = partial(
            fetch_rows,
            self.connection,
            _SAMPLE_QUERY,
            relation=part.relation,
            row_count=unread.SAMPLE_ROW_COUNT,
        )
        layout = self._resolve_columns(layout, table, sample_reader)
        self._read_parts.add(part)
        source_names = {name: header[index] for name, index in layout.positions.items()}
        origin = CellOrigin(layout.location)
        return self.view_builder.read_relation(
            part.relation, source_names, table.columns, origin, copy=False
        )


def _format_column_hint(table: TableSpec) -> str:
    return f", or name it with --column {table.name}.COLUMN=HEADING"
