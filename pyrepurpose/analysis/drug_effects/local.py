"""The local engine: batches are spilled to disk, and memory-mapped one at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import joblib

from pyrepurpose.analysis.drug_effects.batch import PatientBatch
from pyrepurpose.analysis.drug_effects.batch_tables import (
    PatientRange,
    plan_batches,
    read_batch,
    read_cohort_counts,
)
from pyrepurpose.analysis.drug_effects.design_spec import CohortCounts, DesignSpec
from pyrepurpose.analysis.drug_effects.sums import add_sums
from pyrepurpose.core.limits import ResourceLimits
from pyrepurpose.core.parallel import map_in_parallel
from pyrepurpose.core.progress import show_progress_bar
from pyrepurpose.warehouse.connection import create_temp_directory
from pyrepurpose.warehouse.sql import Connection

_GB_PER_BATCH_READ = 0.5


@dataclass(frozen=True)
class SpilledBatches:
    """A `BatchCollection` with one file per batch."""

    paths: list[Path]

    def aggregate[Sums](self, summarize: Callable[[PatientBatch], Sums]) -> Sums:
        """Add the summaries in the order of `paths`, so that rounding is reproducible."""
        batches = (joblib.load(path, mmap_mode="r") for path in self.paths)
        return reduce(add_sums, map(summarize, batches))


@dataclass(frozen=True)
class LocalRecords:
    """A `RecordSource` over the records that are loaded in the warehouse."""

    connection: Connection
    limits: ResourceLimits

    def count_cohort(self) -> CohortCounts:
        """Return the counts of all loaded patients."""
        return read_cohort_counts(self.connection)

    def build_batches(self, spec: DesignSpec) -> SpilledBatches:
        """Write the batches of `spec` to a directory that is deleted with the connection."""
        directory = create_temp_directory(self.connection)
        ranges = plan_batches(self.connection)

        def spill_batch(patients: PatientRange) -> Path:
            path = directory / f"{patients.fold}-{patients.first_key}"
            with self.connection.cursor() as cursor:
                joblib.dump(read_batch(cursor, patients, spec), path)
            advance(1)
            return path

        thread_count = self.limits.get_worker_count(_GB_PER_BATCH_READ)
        with show_progress_bar("Reading the records", len(ranges)) as advance:
            return SpilledBatches(map_in_parallel(spill_batch, ranges, thread_count))
