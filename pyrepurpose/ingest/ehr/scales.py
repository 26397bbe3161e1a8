"""Find values on another scale than their unit states. docs/values.md describes the rules.

Histograms propose hypotheses, and `find_scale_errors.sql` tests them against each patient's own
results. An export that suggests none is not read again.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pyrepurpose.ingest.ehr.histogram import LogHistogram, compute_log_distance
from pyrepurpose.terminology.labs import Conversion, SourceTest
from pyrepurpose.warehouse.sql import Connection, fetch_rows, join_sql, quote_identifier, run_script
from pyrepurpose.warehouse.tables import insert_rows

_MIN_SERIES_ROWS = 20
_MAX_VALUE = 1e30


class LabRange(NamedTuple):
    """A row of `vocab.lab_range`. The defaults impose no limit."""

    extreme_low: float = 0.0  # true results outside the extremes are very rare
    extreme_high: float = _MAX_VALUE
    median_low: float = 0.0  # the median of any cohort, at any severity, is between these
    median_high: float = _MAX_VALUE
    min_mixture_ratio: float = math.inf  # a smaller ratio between two modes can be real


@dataclass(frozen=True)
class ResultSeries:
    """The results of one distinct source test and unit.

    Attributes:
        test_id: Its key in `staged_test`.
        stated: The conversion from its stated unit to the standard unit of `lab`.
        alternatives: The conversions from the other units of `lab`.
        histogram: Its values before conversion.
    """

    test_id: int
    test: SourceTest
    lab: str
    stated: Conversion
    alternatives: set[Conversion]
    histogram: LogHistogram

    @property
    def median(self) -> float:
        """The median before conversion."""
        return self.histogram.get_quantile(0.5)


class ScaleHypothesis(NamedTuple):
    """The written values from `low` to `high` are on the scale of `alternative`."""

    rule: Literal["extreme", "mixture", "median", "variant"]
    alternative: Conversion
    low: float = 0.0
    high: float = _MAX_VALUE


def find_scale_errors(
    connection: Connection,
    all_series: Sequence[ResultSeries],
    typical_values: dict[str, float | None],
) -> None:
    """Create `mislabeled_test` and `mislabeled_result`. `typical_values` is keyed by lab."""
    ranges = _read_ranges(connection)
    run_script(connection, "ehr/mapping/create_scale_tables")
    suspect_series, hypotheses = [], []
    for lab, lab_series in _group_by_lab(all_series).items():
        limits = ranges.get(lab, LabRange())
        lab_hypotheses = [
            (series.test_id, rule, *alternative, low, high)
            for series in lab_series
            for rule, alternative, low, high in _generate_hypotheses(
                series, lab_series, limits, typical_values[lab]
            )
        ]
        hypotheses += lab_hypotheses
        suspect_series += lab_series if lab_hypotheses else []
    if hypotheses:
        insert_rows(connection, "scale_hypothesis", ((i, *row) for i, row in enumerate(hypotheses)))
        insert_rows(
            connection, "scale_test", ((s.test_id, s.lab, *s.stated) for s in suspect_series)
        )
        run_script(connection, "ehr/mapping/find_scale_errors")


def compute_lab_medians(all_series: Sequence[ResultSeries]) -> dict[str, float]:
    """Return the median of each lab over all its series, in the standard unit."""
    return {
        lab: LogHistogram(
            (math.log(max(series.stated.apply(math.exp(log_value)), 1 / _MAX_VALUE)), row_count)
            for series in lab_series
            for log_value, row_count in series.histogram.bins
        ).get_quantile(0.5)
        for lab, lab_series in _group_by_lab(all_series).items()
    }


def _group_by_lab(all_series: Sequence[ResultSeries]) -> dict[str, list[ResultSeries]]:
    groups = defaultdict(list)
    for series in all_series:
        groups[series.lab].append(series)
    return groups


def _read_ranges(connection: Connection) -> dict[str, LabRange]:
    columns = join_sql(map(quote_identifier, LabRange._fields))
    rows = fetch_rows(connection, "SELECT lab, $columns FROM vocab.lab_range", columns=columns)
    return {
        lab: LabRange(*(cell or default for cell, default in zip(cells, LabRange(), strict=True)))
        for lab, *cells in rows
    }


def _generate_hypotheses(
    series: ResultSeries,
    peers: Sequence[ResultSeries],
    limits: LabRange,
    typical_value: float | None,
) -> Iterator[ScaleHypothesis]:
    for alternative in sorted(series.alternatives):
        yield from _detect_extremes(series, alternative, limits)
        if series.histogram.row_count < _MIN_SERIES_ROWS:
            continue
        if not limits.median_low <= series.stated.apply(series.median) <= limits.median_high:
            yield from _detect_shifted_median(series, alternative, limits)
        elif typical_value and _matches_peer(series, alternative, peers, typical_value):
            yield ScaleHypothesis("variant", alternative)
        else:
            yield from _detect_mixture(series, alternative, limits)


def _detect_extremes(
    series: ResultSeries, alternative: Conversion, limits: LabRange
) -> Iterator[ScaleHypothesis]:
    """Yield the values beyond the test's extremes that `alternative` brings within them."""
    low, high = alternative.invert(limits.extreme_low), alternative.invert(limits.extreme_high)
    intervals = [(low, min(high, series.stated.invert(limits.extreme_low)))]
    if limits.extreme_high < _MAX_VALUE:
        intervals.append((max(low, series.stated.invert(limits.extreme_high)), high))
    for interval in intervals:
        if series.histogram.has_rows(*interval):
            yield ScaleHypothesis("extreme", alternative, *interval)


def _detect_shifted_median(
    series: ResultSeries, alternative: Conversion, limits: LabRange
) -> Iterator[ScaleHypothesis]:
    """Yield all values, except a second mode on the stated scale, if `alternative` fits."""
    corrected = alternative.apply(series.median)
    if limits.median_low <= corrected <= limits.median_high:
        antimode = series.histogram.find_antimode(series.median, series.stated.invert(corrected))
        interval = _get_interval(antimode, series.median) if antimode else (0.0, _MAX_VALUE)
        yield ScaleHypothesis("median", alternative, *interval)


def _detect_mixture(
    series: ResultSeries, alternative: Conversion, limits: LabRange
) -> Iterator[ScaleHypothesis]:
    """Yield a second mode that lies where the median would be on the scale of `alternative`."""
    mode = alternative.invert(series.stated.apply(series.median))
    is_distant = compute_log_distance(mode, series.median) >= math.log(limits.min_mixture_ratio)
    if is_distant and (antimode := series.histogram.find_antimode(series.median, mode)):
        yield ScaleHypothesis("mixture", alternative, *_get_interval(antimode, mode))


def _matches_peer(
    series: ResultSeries,
    alternative: Conversion,
    peers: Sequence[ResultSeries],
    typical_value: float,
) -> bool:
    """Return whether `alternative` gives the median of the same test under another unit."""
    stated, corrected = series.stated.apply(series.median), alternative.apply(series.median)
    return compute_log_distance(corrected, typical_value) < compute_log_distance(
        stated, typical_value
    ) and any(
        compute_log_distance(corrected, peer.stated.apply(peer.median))
        < compute_log_distance(corrected, stated) / 4
        for peer in peers
        if peer.test._replace(unit=series.test.unit) == series.test
        and peer.histogram.row_count >= _MIN_SERIES_ROWS
    )


def _get_interval(antimode: float, mode: float) -> tuple[float, float]:
    """Return the interval on the side of `antimode` that contains `mode`."""
    return (antimode, _MAX_VALUE) if mode > antimode else (0.0, antimode)
