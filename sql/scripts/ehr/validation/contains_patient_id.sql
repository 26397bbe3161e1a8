-- Whether $cell is or contains a staged patient id. A short id must equal it, since it could be in any text.
SELECT count(*) > 0
FROM (
    SELECT patient_id FROM staged_lab
    UNION
    SELECT patient_id FROM staged_prescription
    UNION
    SELECT patient_id FROM staged_patient
)
WHERE patient_id = $cell OR (length(patient_id) > 4 AND contains($cell, patient_id))
