-- The main methods' rows of evaluation_cross_validation.sql, for held-out drugs.
SELECT * FROM ($cross_validation)
WHERE experiment = 'held-out drugs' AND method IN ('candidate', 'ddr', 'laboratory', 'popularity')
ORDER BY auc DESC
