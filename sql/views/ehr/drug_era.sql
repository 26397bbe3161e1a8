-- One row per patient, drug and era of continuous use. A result is exposed when
-- started_at < measured_at <= ended_at, by local calendar day where either has no time of day.
CREATE VIEW ehr.drug_era AS
SELECT
    p.patient_id, -- The patient
    e.drug, -- The drug's key
    e.started_at, -- When the first prescription began
    e.ended_at -- When the last one ended
FROM model.era AS e
JOIN ehr.patient AS p ON p.patient_key = e.patient_key
