-- The stored rankings' metrics against each of $reference_names, as means over diseases.
SELECT
    reference,
    experiment,
    method,
    max(value) FILTER (metric = 'precision' AND k = 5) AS p_at_5,
    max(value) FILTER (metric = 'precision' AND k = 10) AS p_at_10,
    max(value) FILTER (metric = 'precision' AND k = 15) AS p_at_15,
    max(value) FILTER (metric = 'precision' AND k = 20) AS p_at_20,
    max(ci_low) FILTER (metric = 'precision' AND k = 20) AS p_at_20_low,
    max(ci_high) FILTER (metric = 'precision' AND k = 20) AS p_at_20_high,
    max(value) FILTER (metric = 'auc') AS auc,
    max(value) FILTER (metric = 'fold enrichment' AND k = 1) AS top_fifth_enrichment,
    max(n) AS diseases
FROM results.evaluation
WHERE experiment NOT LIKE 'held-out %' AND method NOT LIKE 'candidate without %'
    AND disease IS NULL AND list_contains($reference_names, reference)
GROUP BY ALL
ORDER BY reference, experiment, auc DESC, method
