-- The effects of $drug that failed a diagnostic, on the tests where $disease has a sign.
SELECT lab, effect, unit, status, string_agg(detail, '; ' ORDER BY diagnostic) AS involves
FROM results.drug_effect
JOIN results.drug_effect_diagnostic USING (drug, lab)
WHERE drug = $drug AND outcome = 'fail'
    AND lab IN (SELECT lab FROM results.disease_sign WHERE disease = $disease AND sign <> 0)
GROUP BY ALL
ORDER BY lab
