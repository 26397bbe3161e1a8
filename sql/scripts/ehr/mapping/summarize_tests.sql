-- Each distinct test and unit, with a histogram of its usable positive values. Bins are 2% wide,
-- because exact quantiles would hold every value in memory. `included_count` omits excluded rows.
CREATE TEMP TABLE staged_test AS
WITH bin AS (
    SELECT
        system, code, test, specimen, unit,
        CASE WHEN value BETWEEN 1e-30 AND 1e30 AND exclusion_reason IS NULL AND value_error IS NULL
            THEN CAST(ln(value) * 50 AS INTEGER)
        END AS bin_index,
        count(*) AS staged_count,
        count(exclusion_reason) AS excluded_count
    FROM parsed_lab
    GROUP BY ALL
)

SELECT
    system, code, test, specimen, unit,
    CAST(row_number() OVER () AS INTEGER) AS test_id,
    sum(staged_count - excluded_count) AS included_count,
    sum(staged_count) AS staged_count,
    list([bin_index / 50, staged_count]) FILTER (bin_index IS NOT NULL) AS bins
FROM bin
GROUP BY system, code, test, specimen, unit;

SELECT system, code, test, specimen, unit, test_id, included_count FROM staged_test ORDER BY ALL
