-- Phenotypes and genes, by disease.

CREATE OR REPLACE TEMP TABLE symptom_row AS
SELECT source_row.name, disease, symptom, TRY_CAST(article_count AS INTEGER) AS mention_count,
    CASE
        WHEN symptom IS NULL OR coalesce(mention_count, 0) < 1 THEN 'no symptom or no count'
        WHEN disease IS NULL THEN 'disease not mapped'
        ELSE 'kept'
    END AS reason
FROM raw_hsdn_symptom AS source_row LEFT JOIN named_disease ON normalize_name(source_row.name) = named_disease.name;

INSERT INTO row_outcome SELECT 'symptoms', reason, count(*) FROM symptom_row GROUP BY ALL;
INSERT INTO knowledge.phenotype
SELECT disease, symptom, 'hsdn', least(sum(mention_count), 2147483647) FROM symptom_row
WHERE reason = 'kept' GROUP BY disease, symptom ORDER BY ALL;

CREATE OR REPLACE TEMP TABLE hpo_row AS
SELECT database_id, disease_name, disease, hpo_id,
    CASE
        WHEN aspect IS DISTINCT FROM 'P' OR hpo_id IS NULL THEN 'not a phenotypic abnormality'
        -- HP:0040285 is the frequency "excluded".
        WHEN qualifier = 'NOT' OR frequency = 'HP:0040285' OR frequency LIKE '0/%'
            THEN 'absent from the disease'
        WHEN disease IS NULL THEN 'disease not mapped'
        ELSE 'kept'
    END AS reason
FROM raw_hpo_annotation LEFT JOIN coded_disease ON code = database_id;

INSERT INTO row_outcome SELECT 'HPO phenotypes', reason, count(*) FROM hpo_row GROUP BY ALL;
INSERT INTO unmapped
SELECT 'disease', database_id, 'HPO: ' || min(disease_name), count(*) FROM hpo_row
WHERE reason = 'disease not mapped' GROUP BY database_id;
INSERT INTO knowledge.phenotype
SELECT DISTINCT disease, coalesce(value, hpo_id), 'hpo', 1
FROM hpo_row LEFT JOIN raw_hpo_term ON term = hpo_id AND property = 'ancestor'
WHERE reason = 'kept' ORDER BY ALL;

-- A gene is an NCBI id or a symbol. Of its several proteins, one with a sequence is preferred.
CREATE OR REPLACE TEMP TABLE gene_protein AS
WITH product AS (
    SELECT symbol, prev_symbol, entrez_id, protein
    FROM raw_hgnc, unnest(split_list(replace(uniprot_ids, ',', '|'))) AS part (protein)
    QUALIFY row_number() OVER (
        PARTITION BY symbol
        ORDER BY protein NOT IN (SELECT protein FROM raw_uniprot),
            position(protein IN uniprot_ids)
    ) = 1
),

candidate (item, value, method, preference) AS ( -- noqa: ST03
    SELECT entrez_id, protein, 'NCBI id', 1 FROM product
    UNION ALL SELECT symbol, protein, 'symbol', 1 FROM product
    UNION ALL SELECT gene, protein, 'symbol', 2 FROM raw_uniprot WHERE protein NOT LIKE '%-%'
    UNION ALL
    SELECT unnest(split_list(replace(prev_symbol, ',', '|'))), protein, 'earlier symbol', 3 FROM product
)

SELECT item AS gene, value AS protein, method FROM select_unambiguous(candidate);

CREATE OR REPLACE TEMP TABLE gene_row AS
WITH source_row AS (
    SELECT 'disgenet' AS source, gene_id, gene_symbol, disease_id AS code, disease_name AS name,
        disease, TRY_CAST(score AS DOUBLE) AS score
    FROM raw_disgenet LEFT JOIN cui_disease ON cui = strip_prefix(disease_id)
    UNION ALL
    SELECT 'diseases', NULL, gene_symbol, doid, name, disease, TRY_CAST(confidence AS DOUBLE) / 5
    FROM raw_diseases_gene LEFT JOIN coded_disease ON code = doid
    UNION ALL
    SELECT 'hpo', strip_prefix(ncbi_gene_id), gene_symbol, disease_id, NULL, disease, 1
    FROM raw_hpo_gene LEFT JOIN coded_disease ON code = disease_id
),

-- DISEASES propagates a gene to every ancestor. It is kept up to the nearest MeSH descriptor.
propagated_gene AS (
    SELECT DISTINCT 'diseases' AS source, gene_symbol, ancestor_disease.disease, true AS is_propagated
    FROM source_row
    JOIN knowledge.disease_term AS direct_term USING (disease)
    JOIN knowledge.ontology_ancestor USING (term)
    JOIN term_disease AS ancestor_disease ON ancestor_disease.term = ancestor
        AND ancestor_disease.disease <> source_row.disease
    WHERE source = 'diseases' AND ancestor <> direct_term.term
        AND source_row.disease IN (SELECT disease FROM descriptor)
)

SELECT source_row.*, coalesce(by_id.protein, by_symbol.protein) AS product,
    CASE
        WHEN coalesce(score, -1) NOT BETWEEN 0 AND 1 THEN 'no usable score'
        WHEN code LIKE 'ICD10:%' THEN 'an ICD-10 grouping, which is not read'
        WHEN disease IS NULL THEN 'disease not mapped'
        WHEN is_propagated THEN 'copied up from a narrower disease'
        WHEN product IS NULL THEN 'gene with no known protein'
        ELSE 'kept'
    END AS reason
FROM source_row
LEFT JOIN propagated_gene USING (source, gene_symbol, disease)
LEFT JOIN gene_protein AS by_id ON by_id.gene = gene_id
LEFT JOIN gene_protein AS by_symbol ON by_symbol.gene = gene_symbol;

INSERT INTO row_outcome SELECT 'disease genes', reason, count(*) FROM gene_row GROUP BY ALL;
INSERT INTO unmapped
SELECT 'disease', code, concat_ws(': ', source || ' genes', min(name)), count(DISTINCT gene_symbol)
FROM gene_row WHERE reason = 'disease not mapped' GROUP BY code, source
UNION ALL
SELECT 'gene', gene_symbol, 'no UniProt accession', count(*)
FROM gene_row WHERE reason = 'gene with no known protein' GROUP BY gene_symbol;
INSERT INTO knowledge.disease_gene
SELECT disease, product, source, max(score) FROM gene_row WHERE reason = 'kept'
GROUP BY disease, product, source ORDER BY ALL;
