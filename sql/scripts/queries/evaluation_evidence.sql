-- The ranking's gain from each kind of evidence, against each of $reference_names.
SELECT
    reference,
    experiment,
    evidence,
    concat_ws(' at ', metric, k) AS measure,
    gain,
    ci_low,
    ci_high,
    verdict
FROM results.evidence_value
WHERE list_contains($reference_names, reference) AND experiment <> 'new pairs'
ORDER BY reference, experiment, evidence, metric
