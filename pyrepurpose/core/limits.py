"""Limits on the threads and memory of one operation."""

import os
from dataclasses import dataclass

from pyrepurpose.core.errors import UserError

DEFAULT_MEMORY_GB = 2.0
MIN_MEMORY_GB, MAX_MEMORY_GB = 0.5, 100_000
MAX_THREAD_COUNT = 1024


@dataclass(frozen=True)
class ResourceLimits:
    """The threads that an operation may use, and its memory for records in gigabytes."""

    thread_count: int = min(os.process_cpu_count() or 1, MAX_THREAD_COUNT)
    memory_gb: float = DEFAULT_MEMORY_GB

    def __post_init__(self) -> None:
        if not isinstance(self.thread_count, int) or not 1 <= self.thread_count <= MAX_THREAD_COUNT:
            raise UserError(
                f"threads must be an integer from 1 to {MAX_THREAD_COUNT}, "
                f"not {self.thread_count!r}."
            )
        if not MIN_MEMORY_GB <= self.memory_gb <= MAX_MEMORY_GB:
            raise UserError(
                f"memory_gb must be from {MIN_MEMORY_GB} to {MAX_MEMORY_GB}, not {self.memory_gb}."
            )

    def get_duckdb_config(self) -> dict[str, str | bool | int | float | list[str]]:
        """Return connection options that give DuckDB half of `memory_gb`; fits use the rest."""
        return {
            "threads": self.thread_count,
            "memory_limit": f"{self.memory_gb * 500:.0f}MB",
            "autoinstall_known_extensions": False,
        }

    def get_worker_count(self, gb_per_worker: float) -> int:
        """Return how many jobs of `gb_per_worker` gigabytes can run concurrently; at least 1."""
        return max(1, min(self.thread_count, int(self.memory_gb / gb_per_worker)))


DEFAULT_LIMITS = ResourceLimits()
