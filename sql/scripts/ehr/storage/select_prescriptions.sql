-- The kept prescriptions of every export, in UTC, with one row for each ingredient of a combination.
SELECT
    p.patient_key,
    d.drug_index,
    v.started_at - to_minutes(coalesce(v.started_at_offset, 0)) AS started_at,
    v.recorded_end - to_minutes(coalesce(v.ended_at_offset, 0)) AS ended_at,
    v.clean_days AS days_supply,
    v.started_at_offset,
    v.start_has_time AS started_at_has_time,
    CASE WHEN v.recorded_end IS NOT NULL THEN v.ended_at_offset END AS ended_at_offset,
    v.end_has_time AS ended_at_has_time,
    v.clean_refills AS refills,
    v.clean_status AS status,
    CASE WHEN v.recorded_end IS NULL AND NOT is_placeholder_date(v.confirmed_at) THEN CAST(v.confirmed_at AS DATE) END
        AS taken_until,
    d.route
FROM validated_prescription AS v
JOIN new_patient AS p ON p.staged_id = v.patient_id
JOIN (
    SELECT i.product_id, n.drug_index, i.route FROM product_ingredient AS i JOIN indexed_drug AS n USING (drug)
) AS d ON d.product_id = v.product_id
WHERE v.drop_reason IS NULL
UNION ALL BY NAME
SELECT k.patient_key, d.drug_index, r.* EXCLUDE (patient_key, drug)
FROM ehr.prescription AS r
JOIN keyed_patient AS k ON k.old_key = r.patient_key
JOIN indexed_drug AS d ON d.drug = r.drug
