-- One row per draw and drug that the patient was on: the nonzero cells of X in the first paper's equation 2.
CREATE VIEW model.exposure AS
SELECT
    patient_key, -- The patient
    measured_at, -- When the specimen was taken
    drug -- The drug's key
FROM model.draw_timing
WHERE days_from_start > 0 AND NOT stopped
