-- Add the cross-validation results, whose reference set is the training indications.
INSERT INTO results.evaluation BY NAME
SELECT *, 'training' AS reference FROM model.cross_validation
