-- Structures, targets and side effects, by drug.

-- If salts and esters share a key, the compound whose name equals the key represents it.
CREATE OR REPLACE TEMP TABLE structure_row AS
WITH source_row AS (
    SELECT 'drugcentral' AS source, drug, name, smiles AS structure
    FROM raw_drugcentral_structure LEFT JOIN drugcentral_drug USING (id)
    UNION ALL
    SELECT 'drugbank', drug, name, inchi
    FROM raw_drugbank_drug LEFT JOIN drugbank_drug USING (drugbank_id)
)

SELECT *,
    CASE
        WHEN drug IS NULL THEN 'drug not mapped'
        WHEN structure IS NULL THEN 'no structure'
        WHEN row_number() OVER by_preference > 1 THEN 'the drug has another structure'
        ELSE 'kept'
    END AS reason
FROM source_row
WINDOW by_preference AS (
    PARTITION BY drug ORDER BY structure IS NULL, normalize_name(name) <> drug, source DESC,
        length(structure), structure
);

INSERT INTO row_outcome SELECT 'structures', reason, count(*) FROM structure_row GROUP BY ALL;
INSERT INTO knowledge.structure
SELECT drug, structure, source FROM structure_row WHERE reason = 'kept' ORDER BY drug;

CREATE OR REPLACE TEMP TABLE target_row AS
WITH source_row AS (
    SELECT 'drugcentral' AS source, id, drug, split_list(accession) AS proteins, true AS is_target,
        organism = 'Homo sapiens' AS is_human, TRY_CAST(moa AS DOUBLE) = 1 AS is_mechanism,
        TRY_CAST(act_value AS DOUBLE) AS activity
    FROM raw_drugcentral_target LEFT JOIN drugcentral_drug USING (id)
    UNION ALL
    SELECT 'drugbank', drugbank_id, drug, split_list(uniprot_id),
        category = 'target' AND known_action IS DISTINCT FROM 'no',
        organism IN ('Human', 'Humans'), known_action = 'yes', NULL
    FROM raw_drugbank_protein LEFT JOIN drugbank_drug USING (drugbank_id)
)

SELECT *,
    CASE
        WHEN is_target IS NOT true THEN 'an enzyme, carrier, transporter or target without action'
        WHEN is_human IS NOT true THEN 'not a human protein'
        WHEN proteins IS NULL THEN 'no accession'
        WHEN drug IS NULL THEN 'drug not mapped'
        ELSE 'kept'
    END AS reason
FROM source_row;

INSERT INTO row_outcome SELECT 'targets', reason, count(*) FROM target_row GROUP BY ALL;
INSERT INTO unmapped
SELECT 'drug', id, source || ' targets', count(*) FROM target_row
WHERE reason = 'drug not mapped' GROUP BY ALL;
INSERT INTO knowledge.target
SELECT drug, protein, source, coalesce(bool_or(is_mechanism), false), max(activity)
FROM target_row, unnest(proteins) AS part (protein)
WHERE reason = 'kept' GROUP BY drug, protein, source ORDER BY ALL;

CREATE OR REPLACE TEMP TABLE side_effect_row AS
SELECT flat_id, drug, label_cui, cui, term,
    CASE
        WHEN term_type IS DISTINCT FROM 'PT' OR term IS NULL THEN 'not a preferred term'
        WHEN drug IS NULL THEN 'drug not mapped'
        ELSE 'kept'
    END AS reason
FROM raw_sider_effect LEFT JOIN stitch_drug USING (flat_id, stereo_id);

INSERT INTO row_outcome SELECT 'side effects', reason, count(*) FROM side_effect_row GROUP BY ALL;
INSERT INTO unmapped
SELECT 'drug', flat_id, concat_ws(': ', 'SIDER', name), count(*)
FROM side_effect_row LEFT JOIN raw_sider_name USING (flat_id)
WHERE reason = 'drug not mapped' GROUP BY ALL;
INSERT INTO knowledge.side_effect
SELECT DISTINCT drug, term FROM side_effect_row WHERE reason = 'kept' ORDER BY ALL;

INSERT INTO knowledge.adverse_disease
SELECT DISTINCT drug, disease
FROM side_effect_row, unnest([label_cui, cui]) AS concepts (concept)
JOIN cui_disease ON cui_disease.cui = concept
WHERE reason = 'kept' ORDER BY ALL;
