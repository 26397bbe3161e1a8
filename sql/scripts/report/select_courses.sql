-- The event studies that fit in the page: those of signed effects first, then by p-value.
WITH listed_effect AS (
    SELECT drug, lab FROM results.drug_effect
    SEMI JOIN results.drug_effect_course USING (drug, lab)
    ORDER BY sign = 0, p_value, drug, lab
    LIMIT $pair_limit // 10
)

SELECT lab AS partition_key, drug, period, after_day, through_day, level, ci_low, ci_high, n_patients
FROM results.drug_effect_course SEMI JOIN listed_effect USING (drug, lab)
ORDER BY partition_key, drug, period, after_day
