-- The effects of $drug on $lab, or on every test if $lab is NULL. Those with a sign come first.
SELECT lab, sign, effect, ci_low, ci_high, unit, q_value, n_patients, baseline, status
FROM results.drug_effect
WHERE drug = $drug AND ($lab IS NULL OR lab = $lab)
ORDER BY sign = 0, q_value, lab
