-- One row per compared disease and gene of its profile: the genes with the highest sum of the
-- sources' scores, up to the setting genes_per_disease.
CREATE VIEW model.compared_gene AS
SELECT
    disease, -- The disease's key
    protein, -- The UniProt accession of the gene's product
    sequence -- Its amino acid sequence
FROM knowledge.disease_gene
JOIN knowledge.protein USING (protein)
JOIN knowledge.compared ON entity = 'disease' AND entity_key = disease
GROUP BY disease, protein, sequence
QUALIFY row_number() OVER (PARTITION BY disease ORDER BY round(sum(score), 9) DESC, protein)
    <= (SELECT CAST(value AS INTEGER) FROM meta.setting WHERE key = 'genes_per_disease')
