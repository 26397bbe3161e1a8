"""Map the staged tests and units to `vocab.lab`, once for each distinct test and unit."""

from collections import Counter

from pyrepurpose.ingest.ehr.histogram import LogHistogram, compute_log_distance, read_histograms
from pyrepurpose.ingest.ehr.scales import ResultSeries, compute_lab_medians, find_scale_errors
from pyrepurpose.readers.cell_parsing import ParseOptions
from pyrepurpose.terminology.labs import EXCLUDED_LAB, NO_UNIT, Conversion, LabResolver, SourceTest
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import fetch_rows, run_script
from pyrepurpose.warehouse.tables import insert_rows

_IDENTITY = Conversion(1.0)
# Units that differ by this factor are compared at the outer deciles too, which detects a mixture.
_MIN_DECILE_TEST_FACTOR = 12


def map_tests(load: Load, parse_options: ParseOptions) -> None:
    """Fill `ehr.lab_mapping`, record the unknown tests, and find values with a wrong unit."""
    connection = load.connection
    resolver = LabResolver.from_database(connection)
    run_script(connection, "ehr/mapping/parse_results", decimal_option=parse_options.decimal)
    rows = run_script(connection, "ehr/mapping/summarize_tests").fetchall()
    test_ids = {SourceTest(*fields): test_id for *fields, test_id, _ in rows}
    row_counts = {SourceTest(*fields): row_count for *fields, _, row_count in rows}
    labs = {test: resolver.resolve(test) for test in row_counts}
    conversions = {test: _get_stated_conversion(resolver, lab, test) for test, lab in labs.items()}
    unitless_labs = {
        test: lab
        for test, lab in labs.items()
        if lab and lab != EXCLUDED_LAB and not test.unit and not conversions[test]
    }
    histograms = read_histograms(connection, {test: test_ids[test] for test in labs if labs[test]})
    typical_values = dict(fetch_rows(connection, "SELECT lab, typical_value FROM vocab.lab"))

    def collect_series() -> list[ResultSeries]:
        return [
            ResultSeries(
                test_ids[test],
                test,
                lab,
                conversion,
                _list_scales(resolver, typical_values, lab, test) - {conversion},
                histograms[test],
            )
            for test, lab in labs.items()
            if lab and test in histograms and (conversion := conversions[test])
        ]

    labeled_medians = compute_lab_medians(collect_series())
    for test, lab in unitless_labs.items():
        alternative_units = _list_scales(resolver, typical_values, lab, test) - {_IDENTITY}
        references = [typical_values[lab], labeled_medians.get(lab, typical_values[lab])]
        if _is_standard_scale(histograms.get(test), references, alternative_units):
            conversions[test] = _IDENTITY
    find_scale_errors(connection, collect_series(), typical_values)
    insert_rows(
        connection,
        "ehr.lab_mapping",
        (
            (load.name, *test, labs[test], *(conversions[test] or (None, None)), row_count)
            for test, row_count in row_counts.items()
        ),
    )
    unknown_counts = {test: count for test, count in row_counts.items() if not labs[test]}
    load.record_unmapped("test", _summarize_unknown_tests(unknown_counts))


def _get_stated_conversion(
    resolver: LabResolver, lab: str | None, test: SourceTest
) -> Conversion | None:
    """Return the conversion from the unit of `test` to the standard unit of `lab`, if known."""
    return resolver.get_conversion(lab, test.unit or NO_UNIT) if lab else None


def _summarize_unknown_tests(
    row_counts: dict[SourceTest, int],
) -> list[tuple[str, str | None, int]]:
    """Return (source name, its most frequent name and unit, row count) for each source name."""
    totals: Counter[str] = Counter()
    details = {}
    for test, row_count in sorted(row_counts.items(), key=lambda item: item[1]):
        if row_count and (test.code or test.name):
            totals[test.source_name] += row_count
            words = [test.name if test.code else None, test.unit and f"in {test.unit}"]
            details[test.source_name] = " ".join(filter(None, words)) or None
    return [(source_name, details[source_name], total) for source_name, total in totals.items()]


def _list_scales(
    resolver: LabResolver, typical_values: dict[str, float | None], lab: str, test: SourceTest
) -> set[Conversion]:
    """Return the conversion of each scale that the values of `test` could be on."""
    scales = resolver.get_conversions(lab)
    typical_count, typical_percent = typical_values[lab], typical_values.get(f"{lab}_pct")
    if not test.system and typical_count and typical_percent:
        scales.add(Conversion(typical_count / typical_percent))  # "Neutrophils" may be a percentage
    return scales


def _is_standard_scale(
    histogram: LogHistogram | None,
    references: list[float | None],
    alternative_units: set[Conversion],
) -> bool:
    """Return whether unitless values are nearest to all `references` in the standard unit."""
    if not alternative_units or histogram is None:
        return not alternative_units
    deciles = [histogram.get_quantile(probability) for probability in (0.1, 0.5, 0.9)]
    return all(
        reference and _is_nearest_unconverted(deciles, reference, alternative_units)
        for reference in references
    )


def _is_nearest_unconverted(
    deciles: list[float], reference: float, alternative_units: set[Conversion]
) -> bool:
    """Return whether each of `alternative_units` moves `deciles` (1, 5, 9) from `reference`."""
    return all(
        compute_log_distance(value, reference) < compute_log_distance(unit.apply(value), reference)
        for unit in alternative_units
        for is_similar in [1 / _MIN_DECILE_TEST_FACTOR < unit.factor < _MIN_DECILE_TEST_FACTOR]
        for value in (deciles[1:2] if is_similar else deciles)
    )
