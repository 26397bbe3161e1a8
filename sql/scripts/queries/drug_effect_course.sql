-- The event study of each test in $labs around the start of $drug.
SELECT
    lab,
    period,
    after_day,
    through_day,
    level,
    ci_low,
    ci_high,
    unit,
    n_patients
FROM results.drug_effect_course
JOIN vocab.lab USING (lab)
WHERE drug = $drug AND list_contains($labs, lab)
ORDER BY lab, period, after_day
