-- One row per prescribed drug.
CREATE VIEW model.drug_count AS
SELECT
    drug, -- The drug's key
    CAST(sum(n_prescriptions) AS BIGINT) AS n_prescriptions, -- Prescriptions
    count(*) AS n_patients, -- Patients with at least one
    count(*) FILTER (WHERE patient_key IN (SELECT DISTINCT patient_key FROM ehr.lab_result))
        AS n_tested_patients -- Those patients who also have a laboratory result
FROM (SELECT drug, patient_key, count(*) AS n_prescriptions FROM ehr.prescription GROUP BY ALL)
GROUP BY drug
