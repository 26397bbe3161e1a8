-- For each Disease Ontology term, the number of terms that it subsumes, including itself.
SELECT ancestor, count(*) AS descendant_count
FROM knowledge.ontology_ancestor
GROUP BY ancestor
