-- One batch's prescriptions of the modeled drugs, with each drug as its index in $drugs.
WITH batch_prescription AS MATERIALIZED (
    FROM ehr.prescription
    WHERE patient_key BETWEEN $first_key AND $last_key
        AND patient_key IN (SELECT patient_key FROM model.patient_fold WHERE fold = $fold)
)

SELECT batch_prescription.* EXCLUDE (route) REPLACE (CAST(drug_index AS INTEGER) AS drug)
FROM batch_prescription
JOIN (SELECT unnest($drugs) AS drug, unnest(range(len($drugs))) AS drug_index) USING (drug)
