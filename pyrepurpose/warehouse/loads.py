"""The metadata of each load: its files, its dropped rows and its unknown terms."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pyrepurpose.core.limits import DEFAULT_LIMITS, ResourceLimits
from pyrepurpose.core.parallel import start_parallel_map
from pyrepurpose.warehouse.sql import Connection, Sql, execute, fetch_column, fetch_rows
from pyrepurpose.warehouse.tables import insert_rows

logger = logging.getLogger(__name__)

DEFAULT_NAME = "default"
_METADATA_TABLES = ("meta.input_file", "meta.attrition", "meta.unmapped", "meta.outdated_load")
_PATHS_QUERY = "SELECT path FROM meta.input_file WHERE kind = $kind AND name = $name ORDER BY path"
_KEPT_ROWS_QUERY = """
    SELECT step, sum(n_rows) FROM meta.attrition
    WHERE kind = $kind AND name = $name AND outcome = 'kept' GROUP BY step ORDER BY step"""


@dataclass(frozen=True)
class LoadSummary:
    """The files of a stored load, and its kept row counts by step."""

    paths: list[str]
    kept_rows: dict[str, int]

    @property
    def directory(self) -> str:
        """The deepest directory that contains every file."""
        return os.path.commonpath(Path(path).parent for path in self.paths)


@dataclass(frozen=True)
class Load:
    """One `load KIND --name NAME`. It replaces the earlier load of that kind and name."""

    connection: Connection
    kind: str
    name: str = DEFAULT_NAME
    limits: ResourceLimits = DEFAULT_LIMITS

    def fetch_summary(self) -> LoadSummary | None:
        """Return the summary of the stored load of this kind and name, if there is one."""
        paths = fetch_column(self.connection, _PATHS_QUERY, kind=self.kind, name=self.name)
        kept_rows = fetch_rows(self.connection, _KEPT_ROWS_QUERY, kind=self.kind, name=self.name)
        return LoadSummary(paths, dict(kept_rows)) if paths else None

    def delete_metadata(self) -> None:
        """Delete the earlier load's metadata. The loader deletes its data."""
        statement = "DELETE FROM $table WHERE kind = $kind AND name = $name"
        for table in _METADATA_TABLES:
            execute(self.connection, statement, table=Sql(table), kind=self.kind, name=self.name)

    def record_files(self, paths: Iterable[Path]) -> None:
        """Store the size and SHA-256 of each of `paths` in `meta.input_file`."""
        with self.record_files_in_background(paths):
            pass

    @contextmanager
    def record_files_in_background(self, paths: Iterable[Path]) -> Iterator[None]:
        """Hash `paths` while the block runs, and store them as `record_files` does when it ends."""
        unique_paths = sorted(set(paths))
        with start_parallel_map(self._hash_file, unique_paths, self.limits.thread_count) as rows:
            yield
            insert_rows(self.connection, "meta.input_file", rows)

    def record_attrition(self, step: str, kept_count: int, dropped: Mapping[str, int]) -> None:
        """Store and log the row counts of `step`. `dropped` maps each reason to its row count."""
        drop_counts = {reason: int(count) for reason, count in sorted(dropped.items()) if count}
        read_count = int(kept_count) + sum(drop_counts.values())
        outcomes = [
            ("read", None, read_count),
            ("kept", None, int(kept_count)),
            *(("dropped", reason, count) for reason, count in drop_counts.items()),
        ]
        rows = ((self.kind, self.name, step, *outcome) for outcome in outcomes)
        insert_rows(self.connection, "meta.attrition", rows)
        logger.info(f"{step}: kept {kept_count:,} of {read_count:,} rows")
        for reason, count in drop_counts.items():
            logger.info(f"  dropped {count:,}: {reason}")

    def record_unmapped(self, term_type: str, terms: Iterable[tuple[str, str | None, int]]) -> None:
        """Store unknown `terms` of `term_type`, such as "unit", as (term, detail, row count)."""
        rows = ((self.kind, self.name, term_type, *term) for term in terms)
        insert_rows(self.connection, "meta.unmapped", rows)

    def _hash_file(self, path: Path) -> tuple[str, str, str, int, str]:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return self.kind, self.name, str(path.resolve()), path.stat().st_size, digest
