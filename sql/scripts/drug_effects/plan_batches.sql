-- Split each fold into ranges of patient keys with about $batch_size results each.
WITH result_counts AS (
    SELECT patient_key, count(*) AS result_count FROM ehr.lab_result GROUP BY patient_key
),

cumulative AS (
    SELECT
        fold,
        patient_key,
        sum(result_count) OVER (PARTITION BY fold ORDER BY patient_key)
            / sum(result_count) OVER (PARTITION BY fold) AS cumulative_fraction,
        ceil(sum(result_count) OVER (PARTITION BY fold) / $batch_size) AS batch_count
    FROM result_counts
    JOIN model.patient_fold USING (patient_key)
)

SELECT fold, min(patient_key) AS first_key, max(patient_key) AS last_key
FROM cumulative
GROUP BY fold, ceil(cumulative_fraction * batch_count)
ORDER BY ALL
