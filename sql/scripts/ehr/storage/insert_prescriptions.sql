-- Insert the prescriptions of the patient keys in [$start_key, $stop_key). Sorting by more than the
-- patient would double the time. $drugs_json is ordered by `drug_index`; a long list parses faster as JSON.
INSERT INTO ehr.prescription BY NAME
SELECT * EXCLUDE (drug_index), list_extract(from_json($drugs_json, '["VARCHAR"]'), drug_index) AS drug
FROM (
    SELECT k.* REPLACE (if(k.status = 'ongoing', e.last_day, k.taken_until) AS taken_until)
    FROM kept_prescriptions AS k
    LEFT JOIN record_end AS e ON e.patient_key = k.patient_key
    WHERE k.patient_key >= $start_key AND k.patient_key < $stop_key
    ORDER BY k.patient_key
)
