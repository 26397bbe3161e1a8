-- Write the cohort to $directory in the meds format.
-- The linter cannot parse an expression as the target of COPY.
-- noqa: disable=PRS
COPY (
    SELECT id AS subject_id, to_midnight(day) AS "time", code, CAST(value AS FLOAT) AS numeric_value
    FROM (
        SELECT id, "date" AS day, 'LAB//' || item || '//' || unit AS code, value FROM result
        UNION ALL SELECT id, start_date, 'MEDICATION//START//' || drug, NULL FROM prescription
        UNION ALL SELECT id, end_date, 'MEDICATION//STOP//' || drug, NULL FROM prescription
        UNION ALL SELECT id, birth_date, 'MEDS_BIRTH', NULL FROM patient
        UNION ALL SELECT id, NULL, 'GENDER//' || sex, NULL FROM patient
    )
    ORDER BY id, day NULLS FIRST
) TO ($directory || '/data/0.parquet');
