"""Windows of days around the start of an era, and the regression term of each window."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyrepurpose.core.typing import BoolArray, FloatArray, IntArray

# Term indices. The design's column of a drug's term is `term * drug_count + drug`.
# BASELINE is the reference category, and has no column.
BASELINE, EXPOSED, PRE_START, WITHIN_LAG = -1, 0, 1, 2
# Most acute illnesses have resolved this many days after the start. model.draw_timing repeats it.
LATE_DAYS = 90.0
_FIXED_EDGE_DAYS = (-30, -14, -7, -3, -1, 0, 1, 7, 14, 30, LATE_DAYS, 365, np.inf)


@dataclass(frozen=True)
class EventWindows:
    """Intervals (`after_day`, `through_day`] of days from an era's start.

    The windows before and during the era come first, in ascending order. Those from day 0 to
    `LATE_DAYS` are then repeated, with `is_stopped` true, for eras that have already ended.
    Each array has shape (windows,).
    """

    after_day: FloatArray
    through_day: FloatArray
    is_stopped: BoolArray
    pre_start_days: float

    @classmethod
    def from_durations(cls, pre_start_days: float, lag_days: float) -> EventWindows:
        """Create windows from day -2 * `pre_start_days`, with an edge at each of the durations."""
        first_day = -2 * pre_start_days
        edge_days = {*_FIXED_EDGE_DAYS, first_day, -pre_start_days, lag_days}
        edges = np.array(sorted(day for day in edge_days if day >= first_day))
        intervals = np.arange(len(edges) - 1)
        indices = np.append(intervals, intervals[(edges[:-1] >= 0) & (edges[1:] <= LATE_DAYS)])
        is_stopped = np.arange(len(indices)) >= len(intervals)
        return cls(edges[indices], edges[indices + 1], is_stopped, pre_start_days)

    def __len__(self) -> int:
        return len(self.is_stopped)

    @property
    def period(self) -> NDArray[np.str_]:
        """Each window's value of `results.drug_effect_course.period`."""
        return np.select([self.is_stopped, self.after_day < 0], ["stopped", "before"], "on drug")

    def find_indices(self, days_from_start: FloatArray, is_stopped: BoolArray) -> IntArray:
        """Return the index of the window that contains each of `days_from_start`."""
        upper_edges = self.through_day[~self.is_stopped]
        stopped_offset = np.count_nonzero(upper_edges > 0)
        return np.searchsorted(upper_edges, days_from_start) + is_stopped * stopped_offset

    def assign_terms(self, lag_days: float) -> IntArray:
        """Return the term index of each window, for a test with a lag of `lag_days`."""
        day = self.after_day
        conditions = [self.is_stopped, day >= lag_days, day >= 0, day >= -self.pre_start_days]
        return np.select(conditions, [BASELINE, EXPOSED, WITHIN_LAG, PRE_START], BASELINE)
