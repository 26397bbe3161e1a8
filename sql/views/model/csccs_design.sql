-- The demeaned design of the first paper's equation 5, one row per cell. Cells of drugs with no exposed
-- result in that patient are 0 and are omitted. The fit reads the design's sparse factors, not this join.
CREATE VIEW model.csccs_design AS
SELECT
    p.patient_id, -- The patient
    r.lab, -- The test's key
    r.measured_at, -- When the specimen was taken
    r.demeaned_value, -- The result minus the patient's mean
    m.drug, -- The drug's key
    CASE WHEN x.drug IS NULL THEN 0 ELSE 1 END - m.mean_exposure
        AS demeaned_exposure -- 1 when on the drug, else 0, minus the patient's mean
FROM model.demeaned_result AS r
JOIN ehr.patient AS p ON p.patient_key = r.patient_key
JOIN model.mean_exposure AS m ON m.patient_key = r.patient_key AND m.lab = r.lab
LEFT JOIN model.exposure AS x
    ON x.patient_key = r.patient_key AND x.measured_at = r.measured_at AND x.drug = m.drug
