"""The report that a load returns. Importing this module does not import DuckDB."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pyrepurpose.warehouse.loads import Load


@dataclass(frozen=True)
class StepAttrition:
    """The row counts of one step of a load: `read_count` = `kept_count` + the dropped rows.

    Attributes:
        read_count: The number of rows read.
        kept_count: The number of rows kept.
        dropped_counts: The number of rows dropped, by reason.
    """

    read_count: int
    kept_count: int
    dropped_counts: Mapping[str, int]


class UnknownTerm(NamedTuple):
    """A term that no vocabulary has. `term_type` is test, unit, drug, disease or the like."""

    term_type: str
    term: str | None
    detail: str | None
    row_count: int


@dataclass(frozen=True)
class LoadReport:
    """What one load read, kept and did not recognize.

    `repr` omits `files` and `unknown_terms`, because either can contain a patient id.

    Attributes:
        kind: The kind of load, such as "ehr".
        name: The name that distinguishes it from other loads of that kind.
        steps: The row counts by step, such as "labs" or "prescriptions".
        files: The absolute paths of the files that were read.
        unknown_terms: The unknown terms, most frequent first.
    """

    kind: str
    name: str
    steps: Mapping[str, StepAttrition]
    files: tuple[Path, ...] = field(repr=False)
    unknown_terms: tuple[UnknownTerm, ...] = field(repr=False)


def fetch_load_report(load: Load) -> LoadReport:
    """Build the report of `load` from the metadata that its loader stored."""
    from pyrepurpose.warehouse.sql import run_script

    def fetch_metadata(script: str) -> list[tuple]:
        return run_script(load.connection, script, kind=load.kind, name=load.name).fetchall()

    kept_counts = Counter[str]()
    dropped_counts: dict[str, dict[str, int]] = defaultdict(dict)
    for step, outcome, reason, row_count in fetch_metadata("queries/load_attrition"):
        kept_counts[step] += row_count if outcome == "kept" else 0
        if outcome == "dropped":
            dropped_counts[step][reason] = row_count
    steps = {
        step: StepAttrition(count + sum(dropped_counts[step].values()), count, dropped_counts[step])
        for step, count in kept_counts.items()
    }
    summary = load.fetch_summary()
    files = tuple(map(Path, summary.paths)) if summary else ()
    unknown_terms = tuple(map(UnknownTerm._make, fetch_metadata("queries/load_unknown_terms")))
    return LoadReport(load.kind, load.name, steps, files, unknown_terms)
