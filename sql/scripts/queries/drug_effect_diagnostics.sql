-- The outcome of each diagnostic of one drug effect.
SELECT diagnostic, outcome, value, detail
FROM results.drug_effect_diagnostic
WHERE drug = $drug AND lab = $lab
ORDER BY diagnostic
