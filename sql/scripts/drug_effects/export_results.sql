-- One batch's results, with each test as its index in $labs. A parallel join returns rows
-- in any order, which would change the last bits of the sums.
SELECT r.* REPLACE (CAST(l.lab_index AS SMALLINT) AS lab)
FROM ehr.lab_result AS r
JOIN (SELECT unnest($labs) AS lab, unnest(range(len($labs))) AS lab_index) AS l USING (lab)
WHERE r.patient_key BETWEEN $first_key AND $last_key
    AND r.patient_key IN (SELECT patient_key FROM model.patient_fold WHERE fold = $fold)
ORDER BY r.rowid
