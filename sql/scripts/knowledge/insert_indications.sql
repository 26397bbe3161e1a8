-- The public sets of known treatments.

CREATE OR REPLACE TEMP TABLE indication_row AS
WITH ndfrt_pair AS (  -- edges have either direction
    SELECT if(node_a.type = 'drug', node_a.cui, node_b.cui) AS drug_cui,
        if(node_a.type = 'drug', node_b.cui, node_a.cui) AS disease_cui
    FROM raw_ndfrt_edge AS edge
    LEFT JOIN raw_ndfrt_node AS node_a ON node_a.node = edge.first_node
    LEFT JOIN raw_ndfrt_node AS node_b ON node_b.node = edge.second_node
),

source_row (step, drug_term, drug, disease_term, disease, is_treatment, is_strict) AS (
    SELECT 'ndfrt', drug_cui, drug, disease_cui, disease, true, true
    FROM ndfrt_pair
    LEFT JOIN cui_drug ON cui_drug.cui = drug_cui
    LEFT JOIN cui_disease ON cui_disease.cui = disease_cui
    UNION ALL
    SELECT 'lrssl', pair.drug, named_drug.drug AS drug_key, pair.disease, named_disease.disease AS disease_key,
        true, true
    FROM raw_lrssl AS pair
    LEFT JOIN named_drug ON named_drug.name = normalize_name(pair.drug)
    LEFT JOIN named_disease ON named_disease.name = normalize_name(pair.disease)
    UNION ALL
    SELECT 'pharmacotherapydb', pair.drug, drugbank_drug.drug AS drug_key, pair.disease,
        coalesce(coded_disease.disease, normalize_name(pair.disease)), category IN ('DM', 'SYM'), true
    FROM raw_pharmacotherapydb AS pair
    LEFT JOIN drugbank_drug USING (drugbank_id)
    LEFT JOIN coded_disease ON code = doid
),

-- SIDER lists indications by flat id, so they apply to each drug that the id covers.
sider AS (
    SELECT 'sider' AS step, flat_id AS drug_term, drugs, concept AS disease_term,
        coalesce(label_concept.disease, preferred.disease) AS disease, true AS is_treatment,
        method = 'NLP_indication' AS is_strict
    FROM raw_sider_indication AS pair
    LEFT JOIN (SELECT flat_id, list(drug) AS drugs FROM stitch_drug GROUP BY ALL) USING (flat_id)
    LEFT JOIN cui_disease AS label_concept ON label_concept.cui = label_cui
    LEFT JOIN cui_disease AS preferred ON preferred.cui = pair.cui
)

SELECT *,
    CASE
        WHEN is_treatment IS NOT true THEN 'marked as not a treatment'
        WHEN drugs[1] IS NULL THEN 'drug not mapped to an ingredient'
        WHEN disease IS NULL THEN 'disease not mapped'
        ELSE 'kept'
    END AS reason
FROM (SELECT * EXCLUDE (drug), [drug] AS drugs FROM source_row UNION ALL BY NAME FROM sider);

INSERT INTO row_outcome SELECT step || ' indications', reason, count(*) FROM indication_row GROUP BY ALL;
INSERT INTO unmapped
SELECT split_part(reason, ' ', 1), if(reason LIKE 'drug%', drug_term, disease_term),
    step || ' indications', count(*)
FROM indication_row WHERE reason LIKE '%not mapped%' GROUP BY ALL;

INSERT INTO knowledge.published_indication
SELECT if(step = 'sider', 'sider_indication', step), unnest(drugs), disease, step = 'sider'
FROM indication_row WHERE reason = 'kept' AND is_strict
UNION
SELECT 'sider_mention', unnest(drugs), disease, true
FROM indication_row WHERE reason = 'kept' AND step = 'sider'
ORDER BY ALL;
