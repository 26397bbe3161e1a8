-- The kept results of every export, in UTC. `series_key` packs the patient and the test into 32 bits,
-- because a longer key makes the sort three times slower.
SELECT
    CAST(patient_key AS UINTEGER) * CAST($lab_count AS UINTEGER) + lab_index AS series_key,
    * EXCLUDE (patient_key, lab_index)
FROM (
    SELECT
        p.patient_key,
        v.lab_index,
        v.measured_at - to_minutes(coalesce(v.measured_at_offset, 0)) AS measured_at,
        v.standard_value AS value,
        v.measured_at_offset,
        -- A result at a true midnight compares with any start or end as its date alone does.
        v.measured_at_has_time IS NOT false AND CAST(v.measured_at AS TIME) > TIME '00:00' AS measured_at_has_time
    FROM validated_lab AS v
    JOIN new_patient AS p ON p.staged_id = v.patient_id
    WHERE v.drop_reason IS NULL
    UNION ALL
    SELECT k.patient_key, l.lab_index, r.measured_at, r.value, r.measured_at_offset, r.measured_at_has_time
    FROM ehr.lab_result AS r
    JOIN keyed_patient AS k ON k.old_key = r.patient_key
    JOIN indexed_lab AS l ON l.lab = r.lab
)
