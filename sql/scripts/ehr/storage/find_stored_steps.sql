-- The attrition steps for which the stored export $source has data.
WITH patient AS (FROM ehr.patient WHERE source = $source)

SELECT 'labs' WHERE EXISTS (FROM ehr.lab_result SEMI JOIN patient USING (patient_key))
UNION ALL
SELECT 'prescriptions' WHERE EXISTS (FROM ehr.prescription SEMI JOIN patient USING (patient_key))
UNION ALL
SELECT 'patients' WHERE EXISTS (FROM patient WHERE birth_year IS NOT NULL OR sex IS NOT NULL)
