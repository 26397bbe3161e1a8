-- One row per patient, test and drug with any exposed result: the mean of X in the first paper's
-- equation 4.
CREATE VIEW model.mean_exposure AS
SELECT
    r.patient_key, -- The patient
    r.lab, -- The test's key
    x.drug, -- The drug's key
    count(*) / max(r.n_results) AS mean_exposure -- The fraction of the patient's results on the drug
FROM model.demeaned_result AS r
JOIN model.exposure AS x ON x.patient_key = r.patient_key AND x.measured_at = r.measured_at
GROUP BY r.patient_key, r.lab, x.drug
