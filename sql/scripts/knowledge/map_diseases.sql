-- Map every source's disease identifiers and names to keys. A disease is a MeSH descriptor; a
-- Disease Ontology term that matches none is a separate disease.

CREATE OR REPLACE TEMP TABLE term_name AS
SELECT term, normalize_name(value) AS name, property = 'name' AS is_main FROM raw_doid
WHERE property = 'name' OR (property = 'synonym' AND length(value) > 4);

CREATE OR REPLACE TEMP TABLE term_xref AS
SELECT DISTINCT term, strip_prefix(value) AS identifier,
    CASE upper(split_part(value, ':', 1))
        WHEN 'MESH' THEN 'mesh' WHEN 'MSH' THEN 'mesh' WHEN 'UMLS_CUI' THEN 'umls'
        WHEN 'OMIM' THEN 'omim' WHEN 'MIM' THEN 'omim' WHEN 'ORDO' THEN 'orpha'
    END AS system
FROM raw_doid WHERE property = 'xref';

CREATE OR REPLACE TEMP TABLE descriptor_name AS
FROM (
    SELECT mesh_id, normalize_name(name) AS name, 1 AS preference FROM raw_mesh
    UNION SELECT mesh_id, normalize_name(name), 2 FROM raw_hsdn_disease
    UNION SELECT mesh_id, normalize_name(name), 3 FROM raw_ndfrt_disease
    UNION
    SELECT identifier, name, 4 FROM term_xref JOIN term_name USING (term)
    WHERE system = 'mesh' AND is_main AND NOT EXISTS (FROM raw_mesh)
)

WHERE mesh_id LIKE 'D%' AND name IS NOT NULL;

-- The bundled and the user's terms determine the key; otherwise it is the descriptor's name.
CREATE OR REPLACE TEMP TABLE descriptor AS
WITH best_name AS (
    SELECT mesh_id, first(name ORDER BY preference, length(name), name) AS name
    FROM descriptor_name GROUP BY mesh_id
),

curated AS (
    SELECT upper(mesh_id) AS mesh_id, first(disease ORDER BY origin = 'bundled', disease) AS disease
    FROM vocab.disease GROUP BY ALL
)

SELECT mesh_id, coalesce(curated.disease, synonym.disease, best_name.name) AS disease
FROM best_name
LEFT JOIN curated USING (mesh_id)
LEFT JOIN vocab.disease_name AS synonym USING (name);

CREATE OR REPLACE TEMP TABLE name_candidate AS
SELECT name AS item, disease AS value, 'name' AS method, 0 AS preference FROM vocab.disease_name
UNION ALL SELECT disease, disease AS value, 'name', 1 FROM vocab.disease
UNION ALL SELECT disease, disease AS value, 'name', 1 FROM descriptor
UNION ALL
SELECT name, disease, 'name', if(preference = 1, 2, 3 + preference)
FROM descriptor_name JOIN descriptor USING (mesh_id)
UNION ALL
SELECT normalize_name(unnest(split_list(entry_terms))), disease, 'name', 3
FROM raw_mesh JOIN descriptor USING (mesh_id);

-- The symptom network names MeSH descriptors, with or without a file of their ids.
CREATE OR REPLACE TEMP TABLE descriptor_without_id AS
SELECT DISTINCT normalize_name(name) AS disease
FROM (SELECT name FROM raw_hsdn_symptom UNION SELECT disease FROM raw_lrssl)
WHERE normalize_name(name) NOT IN (SELECT item FROM select_unambiguous(name_candidate));
INSERT INTO name_candidate SELECT disease, disease AS value, 'name', 1 FROM descriptor_without_id;

CREATE OR REPLACE TEMP TABLE term_link AS
WITH by_name AS (
    SELECT term, value AS disease, bool_or(is_main) AS by_main_name
    FROM term_name JOIN select_unambiguous(name_candidate) ON name = item GROUP BY ALL
),

by_xref AS (
    SELECT DISTINCT term, disease, true AS by_xref
    FROM term_xref JOIN descriptor ON identifier = mesh_id WHERE system = 'mesh'
)

SELECT term, disease,
    CASE
        WHEN by_xref AND by_main_name THEN 1
        WHEN by_xref AND by_main_name IS NOT NULL THEN 2
        WHEN by_main_name THEN 3
        WHEN by_xref THEN 4
        ELSE 5
    END AS preference
FROM by_xref FULL JOIN by_name USING (term, disease);

CREATE OR REPLACE TEMP TABLE term_disease AS
WITH candidate (item, value, method, preference) AS ( -- noqa: ST03
    SELECT term, disease, if(preference IN (3, 5), 'name', 'MeSH cross-reference'), preference
    FROM term_link
    UNION ALL
    SELECT term, name, 'own entry', 6 FROM term_name WHERE is_main
)

SELECT item AS term, value AS disease, method FROM select_unambiguous(candidate);

-- If several terms refer to one descriptor, those that also have its name represent it.
INSERT INTO knowledge.disease_term
SELECT DISTINCT disease, term FROM (
    SELECT disease, term, preference FROM term_link
    UNION ALL
    SELECT disease, term, 6 FROM term_disease WHERE method = 'own entry'
)

QUALIFY preference = min(preference) OVER (PARTITION BY disease)
ORDER BY ALL;

INSERT INTO knowledge.ontology_ancestor
SELECT term, value FROM raw_doid WHERE property = 'ancestor' ORDER BY ALL;

INSERT INTO name_candidate
SELECT name, disease, 'name', if(is_main, 8, 9) FROM term_name JOIN term_disease USING (term);

CREATE OR REPLACE TEMP TABLE named_disease AS
SELECT item AS name, value AS disease FROM select_unambiguous(name_candidate);

INSERT INTO knowledge.disease_identifier
WITH code_name (code, name) AS (
    SELECT ('umls', cui), term FROM raw_sider_effect
    UNION SELECT ('umls', cui), term FROM raw_sider_indication
    UNION SELECT ('umls', label_cui), concept FROM raw_sider_indication
    UNION SELECT ('umls', strip_prefix(disease_id)), disease_name FROM raw_disgenet
    UNION SELECT ('doid', strip_prefix(doid)), name FROM raw_diseases_gene WHERE doid LIKE 'DOID:%'
    UNION SELECT ('doid', strip_prefix(doid)), disease FROM raw_pharmacotherapydb
    UNION
    SELECT (lower(split_part(database_id, ':', 1)), strip_prefix(database_id)), disease_name
    FROM raw_hpo_annotation WHERE database_id SIMILAR TO '(OMIM|ORPHA):.*'
),

candidate (item, value, method, preference) AS ( -- noqa: ST03
    SELECT ('mesh', mesh_id), disease, 'descriptor', 1 FROM descriptor
    UNION ALL
    SELECT ('doid', strip_prefix(term)), disease, method, 1 FROM term_disease
    UNION ALL
    SELECT ('doid', strip_prefix(value)), disease, 'earlier id', 2
    FROM raw_doid JOIN term_disease USING (term) WHERE property = 'alt_id'
    UNION ALL
    SELECT ('umls', cui), disease, 'NDF-RT', 1 FROM raw_ndfrt_disease JOIN descriptor USING (mesh_id)
    UNION ALL
    SELECT (system, identifier), disease, 'Disease Ontology', if(method = 'own entry', 4, 2)
    FROM term_xref JOIN term_disease USING (term) WHERE system <> 'mesh'
    UNION ALL
    SELECT code, disease, 'name', 3
    FROM code_name JOIN named_disease ON normalize_name(code_name.name) = named_disease.name
)

SELECT item[1], item[2], value, method FROM select_unambiguous(candidate)
WHERE item[2] IS NOT NULL ORDER BY ALL;

CREATE OR REPLACE TEMP TABLE cui_disease AS
SELECT identifier AS cui, disease FROM knowledge.disease_identifier WHERE system = 'umls';

-- Diseases by prefixed code, as in the sources: DOID:2841, OMIM:600807 or ORPHA:586.
CREATE OR REPLACE TEMP TABLE coded_disease AS
SELECT upper(system) || ':' || identifier AS code, disease FROM knowledge.disease_identifier;

INSERT OR IGNORE INTO vocab.disease
SELECT disease, min(mesh_id), 'knowledge' FROM (
    SELECT disease, mesh_id FROM descriptor
    UNION ALL SELECT disease, NULL FROM named_disease
)

GROUP BY disease ORDER BY disease;

INSERT OR IGNORE INTO vocab.disease_name
SELECT name, disease, 'knowledge' FROM named_disease WHERE name <> disease ORDER BY name;
