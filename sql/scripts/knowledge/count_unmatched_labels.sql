-- The number of labels of one entity in one load, and the number that match no other loaded data.
SELECT count(*) AS label_count, count(u.term) AS unmatched_count
FROM knowledge.label AS l
LEFT JOIN meta.unmapped AS u ON (u.kind, u.name, u.term_type, u.term) = (l.kind, l.name, l.entity, l.label)
WHERE l.kind = $kind AND l.name = $name AND l.entity = $entity
