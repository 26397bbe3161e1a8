-- One batch's patients.
SELECT patient_key, p.birth_year, p.has_timed_prescriptions
FROM model.patient_fold
JOIN ehr.patient AS p USING (patient_key)
WHERE fold = $fold AND patient_key BETWEEN $first_key AND $last_key
