"""Histograms of the staged values of each test and unit, on a logarithmic scale."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate

from pyrepurpose.terminology.labs import SourceTest
from pyrepurpose.warehouse.sql import Connection, fetch_rows

HALF_BIN_WIDTH = 0.01  # of the bins in summarize_tests.sql
_MIN_MODE_ROWS = 10


class LogHistogram:
    """Row counts by value, from `bins` of (natural logarithm of the value, row count)."""

    def __init__(self, bins: Iterable[Sequence[float]]) -> None:
        self.bins = sorted((log_value, row_count) for log_value, row_count in bins)
        self._log_values = [log_value for log_value, _ in self.bins]
        self._cumulative_counts = [0.0, *accumulate(row_count for _, row_count in self.bins)]
        self.row_count = self._cumulative_counts[-1]

    def get_quantile(self, probability: float) -> float:
        """Return the central value of the bin that contains the quantile at `probability`."""
        index = bisect_left(self._cumulative_counts, probability * self.row_count, 1) - 1
        return math.exp(self._log_values[index])

    def count_rows(self, log_center: float, half_width: float) -> float:
        """Return the row count of the bins within `half_width` of `log_center`."""
        first = bisect_left(self._log_values, log_center - half_width)
        last = bisect_left(self._log_values, log_center + half_width)
        return self._cumulative_counts[last] - self._cumulative_counts[first]

    def has_rows(self, low: float, high: float) -> bool:
        """Return whether any bin overlaps the values from `low` to `high`."""
        if high <= max(low, 0):
            return False
        log_low = math.log(low) if low > 0 else -math.inf
        index = bisect_left(self._log_values, log_low - HALF_BIN_WIDTH)
        return (
            index < len(self._log_values)
            and self._log_values[index] <= math.log(high) + HALF_BIN_WIDTH
        )

    def find_antimode(self, main_mode: float, second_mode: float) -> float | None:
        """Return the value of least density between two modes, or None if there is no second.

        The tail of one distribution falls steadily, whereas a second mode has significantly
        more rows than an equally wide interval nearer to `main_mode`.
        """
        if min(main_mode, second_mode) <= 0:
            return None
        origin, distance = math.log(main_mode), math.log(second_mode / main_mode)
        half_width = abs(distance) / 8
        peak = self.count_rows(origin + distance, half_width)
        trough, fraction = min(
            (self.count_rows(origin + fraction * distance, half_width), fraction)
            for fraction in (0.5, 0.6, 0.7)
        )
        is_significant = peak > 1.5 * trough and peak - trough > 3 * math.sqrt(peak + trough)
        if peak >= _MIN_MODE_ROWS and is_significant:
            return math.exp(origin + fraction * distance)
        return None


def compute_log_distance(first: float, second: float) -> float:
    """Return the absolute log ratio of two values, or infinity unless both are positive."""
    return abs(math.log(first) - math.log(second)) if min(first, second) > 0 else math.inf


def read_histograms(
    connection: Connection, test_ids: dict[SourceTest, int]
) -> dict[SourceTest, LogHistogram]:
    """Return the histogram of each test in `test_ids` that has a usable positive value."""
    query = "SELECT test_id, bins FROM staged_test WHERE test_id IN (SELECT unnest($test_ids))"
    bins = dict(fetch_rows(connection, query, test_ids=test_ids.values()))
    return {
        test: LogHistogram(bins[test_id]) for test, test_id in test_ids.items() if bins[test_id]
    }
