-- One row per patient, test and time: y - Zy of the first paper's equation 5. Results of one
-- draw_at are averaged.
CREATE VIEW model.demeaned_result AS
WITH averaged AS (
    SELECT patient_key, lab, draw_at, min(measured_at) AS measured_at, avg(value) AS value
    FROM model.local_result
    GROUP BY patient_key, lab, draw_at
),

patient_mean AS (
    SELECT patient_key, lab, avg(value) AS value, count(*) AS n_results
    FROM averaged
    GROUP BY patient_key, lab
)

SELECT
    a.patient_key, -- The patient
    a.lab, -- The test's key
    a.measured_at, -- When the first of the averaged specimens was taken
    a.value - m.value AS demeaned_value, -- The result minus the patient's mean of this test
    m.n_results, -- The patient's results of this test; a single one has no within-patient contrast
    a.draw_at -- measured_at if its time of day counts, else midnight of its local day
FROM averaged AS a
JOIN patient_mean AS m ON m.patient_key = a.patient_key AND m.lab = a.lab
