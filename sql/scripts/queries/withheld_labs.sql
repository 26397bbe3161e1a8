-- The tests on which the drug or the disease has a sign while the other's is withheld, by reason.
SELECT
    if(effect.sign = 0, 'drug', 'disease') AS withheld_for,
    if(effect.sign = 0, effect.status, sign.status) AS reason,
    string_agg(lab, ', ' ORDER BY lab) AS labs
FROM results.drug_effect AS effect
JOIN results.disease_sign AS sign USING (lab)
WHERE drug = $drug AND disease = $disease AND (
    (effect.status NOT IN ('ok', 'inconclusive') AND sign.sign <> 0)
    OR (sign.status NOT IN ('ok', 'inconclusive') AND effect.sign <> 0)
)
GROUP BY ALL
ORDER BY ALL
