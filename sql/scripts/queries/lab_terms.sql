-- The terms of one pair's laboratory score, with both effects and their confidence intervals.
SELECT
    term.lab,
    if(contribution > 0, 'opposes', 'worsens') AS verdict,
    contribution,
    weight,
    sign.effect AS disease_effect,
    sign.ci_low AS disease_low,
    sign.ci_high AS disease_high,
    effect.effect AS drug_effect,
    effect.ci_low AS drug_low,
    effect.ci_high AS drug_high,
    effect.unit
FROM results.lab_score_term AS term
JOIN results.disease_sign AS sign USING (disease, lab)
JOIN results.drug_effect AS effect USING (drug, lab)
WHERE drug = $drug AND disease = $disease
ORDER BY contribution DESC, lab
