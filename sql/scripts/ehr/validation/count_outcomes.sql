-- One scan of each step gives both the patients with a kept row and the row counts by drop reason.
CREATE TEMP TABLE lab_row_count AS
SELECT
    CASE WHEN drop_reason IS NULL THEN patient_id END AS kept_patient_id,
    CASE WHEN drop_reason IS NOT NULL THEN test_id END AS dropped_test_id,
    drop_reason,
    count(*) AS row_count
FROM validated_lab
GROUP BY ALL;

CREATE TEMP TABLE prescription_row_count AS
SELECT
    CASE WHEN drop_reason IS NULL THEN patient_id END AS kept_patient_id,
    drop_reason,
    count(*) AS row_count,
    count(*) FILTER (recorded_end IS NULL AND clean_days IS NULL AND clean_status IS DISTINCT FROM 'ongoing')
        AS default_length_count
FROM validated_prescription
GROUP BY ALL;

-- A test's kept rows, with a NULL drop reason, are its staged rows minus its dropped rows.
CREATE TEMP TABLE lab_outcome AS
WITH dropped AS (
    SELECT t.lab, t.unit, d.drop_reason, d.row_count
    FROM lab_row_count AS d
    JOIN mapped_test AS t ON t.test_id = d.dropped_test_id
)

SELECT lab, unit, drop_reason, sum(row_count) AS row_count
FROM (
    SELECT * FROM dropped
    UNION ALL SELECT lab, unit, NULL, staged_count FROM mapped_test
    UNION ALL SELECT lab, unit, NULL, -row_count FROM dropped
)
GROUP BY lab, unit, drop_reason
HAVING sum(row_count) > 0;

CREATE TEMP TABLE prescription_outcome AS
SELECT drop_reason, sum(row_count) AS row_count FROM prescription_row_count GROUP BY drop_reason;

CREATE TEMP TABLE kept_patient AS
SELECT patient_id AS id, bool_or(is_lab) AS has_labs, bool_or(NOT is_lab) AS has_drugs
FROM (
    SELECT kept_patient_id AS patient_id, true AS is_lab FROM lab_row_count WHERE drop_reason IS NULL
    UNION ALL
    SELECT kept_patient_id, false FROM prescription_row_count WHERE drop_reason IS NULL
)
GROUP BY patient_id;

CREATE TEMP TABLE validated_patient AS
SELECT
    patient_id AS id,
    b.birth_year,
    CASE
        WHEN lower(sex) IN ('f', 'female', 'w', 'woman') THEN 'female'
        WHEN lower(sex) IN ('m', 'male', 'man') THEN 'male'
    END AS sex,
    CASE
        WHEN id IS NULL THEN 'no patient id'
        WHEN id NOT IN (SELECT k.id FROM kept_patient AS k) THEN 'no kept result or prescription'
    END AS drop_reason
FROM staged_patient
LEFT JOIN patient_birth AS b USING (patient_id);
