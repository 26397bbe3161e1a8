-- One row per kept laboratory result. meta.attrition counts the rows that were dropped.
CREATE VIEW ehr.measurement AS
SELECT
    p.patient_id, -- The patient
    r.lab, -- The test's key
    r.measured_at, -- When the specimen was taken
    r.value -- In the test's standard unit
FROM ehr.lab_result AS r
JOIN ehr.patient AS p ON p.patient_key = r.patient_key
