-- The cross-validated metrics of each method, one row per experiment and method.
SELECT
    experiment,
    method,
    max(value) FILTER (metric = 'auc') AS auc,
    max(ci_low) FILTER (metric = 'auc') AS auc_low,
    max(ci_high) FILTER (metric = 'auc') AS auc_high,
    max(value) FILTER (metric = 'average precision') AS average_precision,
    max(value) FILTER (metric = 'recall' AND k = 10) AS recall_at_10,
    max(n) AS folds
FROM model.cross_validation
GROUP BY ALL
ORDER BY experiment, auc DESC, method
