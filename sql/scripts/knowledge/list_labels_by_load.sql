-- The labels of one entity in each load, and whether they label an axis of a matrix.
SELECT in_matrix, list(label ORDER BY label) AS labels
FROM knowledge.label
WHERE entity = $entity
GROUP BY kind, name, in_matrix
ORDER BY kind, name
