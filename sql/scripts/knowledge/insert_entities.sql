-- The drugs and proteins that the facts refer to, and the terms that failed to map.

INSERT INTO knowledge.drug
WITH medicine AS (
    SELECT drug FROM compound WHERE is_known
    UNION SELECT drug FROM knowledge.side_effect
    UNION SELECT drug FROM target_row WHERE source = 'drugcentral' AND is_mechanism
    UNION
    SELECT drug FROM raw_drugbank_drug JOIN drugbank_drug USING (drugbank_id)
    WHERE regexp_matches(groups, '(^|\|)(approved|withdrawn)')
    UNION
    -- DrugCentral also has obsolete drugs, which have no RxNorm id.
    SELECT drug FROM drugcentral_drug
    WHERE id IN (SELECT id FROM raw_drugcentral_identifier WHERE id_type = 'RXNORM')
        OR NOT EXISTS (FROM raw_drugcentral_identifier)
),

drug_with_facts AS (
    SELECT drug FROM knowledge.structure
    UNION SELECT drug FROM knowledge.target
    UNION SELECT drug FROM knowledge.side_effect
    UNION SELECT drug FROM knowledge.published_indication
)

SELECT drug, drug IN (SELECT drug FROM medicine WHERE drug IS NOT NULL) FROM drug_with_facts ORDER BY drug;

CREATE OR REPLACE TEMP TABLE protein_use AS
SELECT protein FROM knowledge.target UNION ALL SELECT protein FROM knowledge.disease_gene;

INSERT INTO knowledge.protein
SELECT protein, coalesce(min(symbol.gene), min(entry.gene)), min(sequence)
FROM raw_uniprot AS entry
LEFT JOIN (FROM gene_protein WHERE method = 'symbol') AS symbol USING (protein)
WHERE protein IN (FROM protein_use)
GROUP BY protein ORDER BY protein;

INSERT INTO unmapped
SELECT 'protein', protein, 'no sequence', count(*)
FROM protein_use ANTI JOIN knowledge.protein USING (protein) GROUP BY protein;

INSERT INTO meta.unmapped SELECT 'knowledge', 'default', * FROM unmapped ORDER BY ALL;
