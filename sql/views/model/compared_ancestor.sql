-- One row per compared disease and Disease Ontology term that is its own or an ancestor of its own.
CREATE VIEW model.compared_ancestor AS
SELECT DISTINCT
    disease, -- The disease's key
    ancestor -- The term
FROM knowledge.disease_term
JOIN knowledge.ontology_ancestor USING (term)
JOIN knowledge.compared ON entity = 'disease' AND entity_key = disease
