-- The first pair of sites, one of them in `new_effect`, whose estimates are not independent.
-- The earlier load of the same name must already be deleted.
WITH candidate AS (
    SELECT *, true AS is_new FROM new_effect
    UNION ALL BY NAME
    SELECT *, format('site ''{}'' of the load ''{}''', site, name) AS source, false AS is_new
    FROM knowledge.reported_effect
    LEFT JOIN knowledge.reported_publication USING (name, site)
),

source AS (
    SELECT
        source,
        is_new,
        database_id,
        count(DISTINCT row(drug, lab)) FILTER (coalesce(effect, sign) IS NOT NULL) AS estimate_count,
        row_number() OVER (ORDER BY is_new, source) AS source_id
    FROM candidate
    GROUP BY source, is_new, database_id
),

estimate AS (
    SELECT
        source_id,
        drug,
        lab,
        avg(coalesce(effect, sign)) AS effect,
        count(effect) FILTER (effect <> 0) > 0 AS has_size,
        avg(std_error) AS std_error,
        -- A standard error derived from a bound such as p < 0.001 is only an upper limit.
        avg(std_error) FILTER (ci_low IS NOT NULL OR p_value IS NULL) AS reported_error,
        max(n_patients) AS n_patients
    FROM candidate
    JOIN source USING (source, is_new)
    WHERE coalesce(effect, sign) IS NOT NULL
    GROUP BY source_id, drug, lab
),

estimate_pair AS (
    SELECT
        a.source_id AS first_id,
        b.source_id AS second_id,
        a.has_size OR b.has_size AS has_size,
        -- The tolerance covers the precision lost in converting between file formats.
        abs(a.effect - b.effect) <= 1e-6 * abs(a.effect)
            AND coalesce(abs(a.std_error - b.std_error) <= 1e-6 * a.std_error, true)
            AND coalesce(a.n_patients = b.n_patients, true) AS is_equal,
        -- Independent estimates of one effect have |z| < 0.25 with probability 0.2.
        abs(a.effect - b.effect) < coalesce(
            0.25 * sqrt(a.reported_error ** 2 + b.reported_error ** 2), 0.01 * abs(a.effect)
        ) AS is_close
    FROM estimate AS a
    JOIN estimate AS b ON a.drug = b.drug AND a.lab = b.lab AND a.source_id < b.source_id
),

agreement AS (
    SELECT
        first_id,
        second_id,
        count(*) FILTER (is_equal) AS equal_count,
        count(*) FILTER (has_size) AS sized_count,
        count(*) FILTER (has_size AND is_equal) AS equal_sized_count,
        count(*) FILTER (has_size AND is_close) AS close_count
    FROM estimate_pair
    GROUP BY first_id, second_id
)

SELECT
    b.source,
    a.source AS other_source,
    CASE
        WHEN equal_count = greatest(a.estimate_count, b.estimate_count)
            THEN 'their estimates are identical'
        WHEN equal_sized_count >= greatest(3, 0.75 * sized_count)
            THEN format('{:,} of their {:,} shared estimates are identical', equal_sized_count, sized_count)
        WHEN a.database_id = b.database_id THEN 'one database published both'
        -- Twice the expected count, and six binomial standard deviations above it.
        WHEN sized_count >= 30
            AND close_count > greatest(0.4 * sized_count, 0.2 * sized_count + 6 * sqrt(0.16 * sized_count))
            THEN format(
                '{:,} of their {:,} shared estimates agree more closely than independent cohorts can',
                close_count, sized_count
            )
    END AS evidence
FROM source AS a
JOIN source AS b ON a.source_id < b.source_id AND b.is_new
LEFT JOIN agreement ON first_id = a.source_id AND second_id = b.source_id
WHERE evidence IS NOT NULL
ORDER BY b.source_id, a.source_id
LIMIT 1
