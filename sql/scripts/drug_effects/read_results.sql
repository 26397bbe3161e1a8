-- A batch's demeaned results. A patient's only result of a test has no within-patient information.
SELECT draw, lab, demeaned_value
FROM model.demeaned_result
JOIN model.draw USING (patient_key, draw_at)
WHERE n_results > 1
