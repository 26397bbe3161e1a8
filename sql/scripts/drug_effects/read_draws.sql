-- A batch's draws in index order. Time is in days since 1970.
SELECT
    patient_key,
    epoch_us(measured_at) / 86400e6 AS day,
    coalesce(CAST(birth_year AS DOUBLE), 'NaN') AS birth_year
FROM model.draw
JOIN ehr.patient USING (patient_key)
ORDER BY draw
