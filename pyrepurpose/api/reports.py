"""The values that `refresh` and `run_demo` return."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class StageReport:
    """The status of one stage after a refresh.

    Attributes:
        stage: The stage's name, as `status` prints it.
        state: "current", "skipped" for lack of input, or "stale" until a load is repeated.
        reason: Why the state is not "current".
    """

    stage: str
    state: Literal["current", "stale", "skipped", "not run"]
    reason: str | None


@dataclass(frozen=True)
class DemoReport[TableT]:
    """A sample of the demo's results.

    Attributes:
        report_path: The HTML report that was written beside the database.
        disease: The example disease.
        candidates: Its highest-ranked new drugs.
        drug: The first of those drugs.
        evidence: The main sections of that pair's explanation, and "cross_validation".
    """

    report_path: Path
    disease: str
    candidates: TableT
    drug: str
    evidence: Mapping[str, TableT]
