"""Sums over patients. A fit needs nothing else, so it runs on folds, batches and Spark alike."""

import dataclasses
from collections.abc import Callable
from typing import Any, Protocol

from pyrepurpose.analysis.drug_effects.batch import PatientBatch


class BatchCollection(Protocol):
    """All patients' batches, on this machine or on a cluster."""

    def aggregate[Sums](self, summarize: Callable[[PatientBatch], Sums]) -> Sums:
        """Apply `summarize` to every batch, and combine the results with `add_sums`.

        On Spark, `summarize` and everything that it captures are pickled.
        """


def add_sums(first: Any, second: Any) -> Any:
    """Add two values of one structure: numbers, arrays, None, or dicts and dataclasses of these."""
    if first is None:
        return None
    if isinstance(first, dict):
        shared = {key: add_sums(first[key], second[key]) for key in first.keys() & second.keys()}
        return type(first)({**first, **second, **shared})
    if dataclasses.is_dataclass(first):
        return type(first)(**add_sums(vars(first), vars(second)))  # type: ignore[misc]
    return first + second
