-- The released cohorts from which the current one may differ by 1 to 10 patients. Every release is
-- compared, since a cohort can be far from the last one and close to an earlier one.
WITH replica_difference AS (
    SELECT
        released.cohort_digest,
        released.mapping_digest = latest.mapping_digest AS has_same_mapping,
        kind,
        replica,
        count(*) FILTER (released.checksum <> latest.checksum) AS change_count
    FROM meta.cohort_sketch AS released
    JOIN current_sketch AS latest USING (kind, replica, bucket)
    GROUP BY ALL
),

sketch_difference AS (
    SELECT
        cohort_digest,
        has_same_mapping,
        max(change_count) FILTER (kind = 'patient') AS changes_by_id,
        max(change_count) FILTER (kind = 'content') AS changes_by_content,
        max(change_count) FILTER (kind = 'timeline') AS changes_by_timeline
    FROM replica_difference
    GROUP BY ALL
),

-- A drug's or test's count cannot change by more than the number of changed patients.
count_change AS (
    SELECT
        cohort_digest,
        entity,
        abs(sum(n_patients)) AS change_count,
        row_number() OVER (
            PARTITION BY cohort_digest, entity ORDER BY max(abs(n_patients)) DESC, name_digest
        ) AS frequency_rank
    FROM (
        SELECT cohort_digest, entity, name_digest, n_patients FROM meta.cohort_count
        UNION ALL
        SELECT released.cohort_digest, entity, name_digest, -n_patients
        FROM current_count, (SELECT DISTINCT cohort_digest FROM meta.cohort_count) AS released
    )
    WHERE cohort_digest NOT IN (SELECT cohort_digest FROM sketch_difference)
    GROUP BY cohort_digest, entity, name_digest
),

count_difference AS (
    SELECT
        cohort_digest,
        max(change_count) AS max_change,
        -- A new mapping can change single counts although no patient changed.
        quantile_disc(change_count, 0.5) FILTER (entity = 'drug' AND frequency_rank <= 5) AS median_change,
        cohort_digest IN (
            SELECT cohort_digest FROM meta.cohort_count WHERE mapping_digest = $mapping_digest
        ) AS has_same_mapping
    FROM count_change
    GROUP BY cohort_digest
)

SELECT cohort_digest
FROM sketch_difference
WHERE is_small_cell(changes_by_id)
    -- The ids were reassigned. An altered patient changes two content buckets.
    OR (changes_by_id > 2 * changes_by_content AND is_small_cell((changes_by_content + 1) // 2))
    -- A new mapping alters many patients' rows, which must not mask the few who changed.
    OR (NOT has_same_mapping AND is_small_cell(changes_by_timeline))
UNION ALL
SELECT cohort_digest
FROM count_difference
WHERE CASE
    -- A cohort that was released without a sketch, such as before an upgrade's new load, is
    -- recognised by its counts when it is loaded. Any other change of records may be one patient's.
    WHEN max_change = 0 THEN NOT EXISTS (FROM current_sketch)
    WHEN has_same_mapping THEN max_change < $min_cell_size
    ELSE median_change < $min_cell_size
END
