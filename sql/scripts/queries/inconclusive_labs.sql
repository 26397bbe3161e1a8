-- The tests on which the drug or the disease has a sign while the other's estimate is inconclusive.
SELECT
    if(effect.status = 'inconclusive', 'drug', 'disease') AS inconclusive_for,
    string_agg(lab, ', ' ORDER BY lab) AS labs
FROM results.drug_effect AS effect
JOIN results.disease_sign AS sign USING (lab)
WHERE drug = $drug AND disease = $disease AND (
    (effect.status = 'inconclusive' AND sign.sign <> 0)
    OR (sign.status = 'inconclusive' AND effect.sign <> 0)
)
GROUP BY ALL
ORDER BY ALL
