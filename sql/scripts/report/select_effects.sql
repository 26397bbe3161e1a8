-- One row per drug and test with an estimate or a sign.
SELECT lab AS partition_key, drug, sign, effect, ci_low, ci_high, q_value, n_patients, status
FROM results.drug_effect
WHERE effect IS NOT NULL OR sign <> 0
ORDER BY partition_key, sign = 0, q_value IS NULL, p_value, abs(effect) DESC, drug
