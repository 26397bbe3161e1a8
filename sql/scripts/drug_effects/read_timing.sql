-- The timing of a batch's draws relative to each drug's eras.
SELECT draw, drug, days_from_start, stopped
FROM model.draw_timing
JOIN model.draw USING (patient_key, measured_at)
