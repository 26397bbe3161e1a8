-- Delete the data of `load knowledge`. The alignment cache is kept.
DELETE FROM knowledge.source;
DELETE FROM knowledge.drug;
DELETE FROM knowledge.drug_identifier;
DELETE FROM knowledge.disease_identifier;
DELETE FROM knowledge.structure;
DELETE FROM knowledge.protein;
DELETE FROM knowledge.target;
DELETE FROM knowledge.side_effect;
DELETE FROM knowledge.adverse_disease;
DELETE FROM knowledge.phenotype;
DELETE FROM knowledge.ontology_ancestor;
DELETE FROM knowledge.disease_term;
DELETE FROM knowledge.disease_gene;
DELETE FROM knowledge.published_indication;
DELETE FROM vocab.disease WHERE origin = 'knowledge';
DELETE FROM vocab.disease_name WHERE origin IN ('knowledge', 'label');
DELETE FROM vocab.drug_name WHERE method = 'name in a public source';
