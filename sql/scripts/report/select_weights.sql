-- One row per similarity source: its weight in DDR, and the weight's range over folds.
FROM results.source_weight
LEFT JOIN results.source_weight_spread USING (entity, source)
ORDER BY entity DESC, source ASC
