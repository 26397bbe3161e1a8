-- Decide which entries of the drug sources are one compound, and list each compound's names.
-- A compound is its current DrugBank id, else its DrugCentral id, else its name.

CREATE OR REPLACE TEMP TABLE drugbank_id AS
WITH referenced_id AS (
    SELECT drugbank_id FROM raw_drugbank_drug
    UNION SELECT drugbank_id FROM raw_drugbank_protein
    UNION SELECT drugbank_id FROM raw_pharmacotherapydb
    UNION SELECT identifier FROM raw_drugcentral_identifier WHERE id_type = 'DRUGBANK_ID'
),

candidate (item, value, method, preference) AS ( -- noqa: ST03
    SELECT drugbank_id, drugbank_id AS value, 'current id', 1 FROM raw_drugbank_vocabulary
    UNION ALL
    SELECT unnest(split_list(accession_numbers)), drugbank_id, 'earlier id', 2
    FROM raw_drugbank_vocabulary
    UNION ALL
    SELECT drugbank_id, drugbank_id AS value, 'current id', 3 FROM referenced_id
)

SELECT item AS drugbank_id, value AS compound, method
FROM select_unambiguous(candidate) WHERE item LIKE 'DB%';

CREATE OR REPLACE TEMP TABLE drugbank_name AS
WITH all_names (compound, name, preference) AS (
    SELECT drugbank_id, name, 1 FROM raw_drugbank_vocabulary
    UNION ALL
    SELECT compound, name, 3 FROM raw_drugbank_drug JOIN drugbank_id USING (drugbank_id)
    UNION ALL
    SELECT compound, drug, 4 FROM raw_pharmacotherapydb JOIN drugbank_id USING (drugbank_id)
    UNION ALL
    SELECT drugbank_id, unnest(split_list(synonyms)), 5 FROM raw_drugbank_vocabulary
)

FROM all_names WHERE name IS NOT NULL
-- A synonym is kept if it belongs to one compound only, and is too long to be an abbreviation.
QUALIFY preference < 5
    OR (length(name) > 4 AND count(DISTINCT compound) OVER (PARTITION BY normalize_name(name)) = 1);

CREATE OR REPLACE TEMP TABLE drugcentral_name AS
FROM (
    SELECT id, name FROM raw_drugcentral_structure
    UNION SELECT id, name FROM raw_drugcentral_target
    UNION SELECT id, name FROM raw_drugcentral_identifier
)

WHERE id IS NOT NULL AND name IS NOT NULL;

-- Names and structures come first, since DrugCentral gives each insulin human insulin's id too.
CREATE OR REPLACE TEMP TABLE drugcentral_id AS
WITH drugbank_key AS (
    SELECT drugbank_id AS compound, inchikey FROM raw_drugbank_vocabulary
    UNION
    SELECT compound, strip_prefix(replace(inchikey, '=', ':'))
    FROM raw_drugbank_drug JOIN drugbank_id USING (drugbank_id)
),

unique_id_match AS (
    SELECT min(id) AS id, compound
    FROM raw_drugcentral_identifier JOIN drugbank_id ON identifier = drugbank_id
    GROUP BY compound HAVING count(DISTINCT id) = 1
),

candidate (item, value, method, preference) AS (
    SELECT id, compound, 'name', if(preference < 5, 1, 4)
    FROM drugcentral_name AS drugcentral JOIN drugbank_name AS drugbank
        ON normalize_name(drugcentral.name) = normalize_name(drugbank.name)
    UNION ALL
    SELECT id, compound, 'InChIKey', 2 FROM raw_drugcentral_structure JOIN drugbank_key USING (inchikey)
    UNION ALL
    SELECT id, compound, 'DrugBank id', 3 FROM unique_id_match
    UNION ALL
    SELECT id, 'DrugCentral ' || id, 'own entry', 5 FROM drugcentral_name
),

-- If the drug terminology knows both names, only it determines whether they are one drug.
allowed_candidate AS ( -- noqa: ST03
    FROM candidate
    WHERE preference = 1
        OR item NOT IN (SELECT id FROM drugcentral_name SEMI JOIN known_name USING (name))
        OR value NOT IN (
            SELECT compound FROM drugbank_name SEMI JOIN known_name USING (name) WHERE preference < 5
        )
)

SELECT item AS id, value AS compound, method FROM select_unambiguous(allowed_candidate);

-- SIDER truncates names to the first word, so a name that several compounds share is unreliable.
CREATE OR REPLACE TEMP TABLE sider_name AS
SELECT flat_id, name, count(DISTINCT flat_id) OVER (PARTITION BY normalize_name(name)) = 1 AS is_unique
FROM raw_sider_name WHERE name IS NOT NULL;

CREATE OR REPLACE TEMP TABLE name_without_id AS
SELECT drug AS name, 'LRSSL' AS source FROM raw_lrssl
UNION SELECT name, 'SIDER' FROM sider_name WHERE is_unique;

CREATE OR REPLACE TEMP TABLE compound_name AS
SELECT compound, name, 2 AS preference FROM drugcentral_name JOIN drugcentral_id USING (id)
UNION
SELECT drugbank.compound, drugbank.name, drugbank.preference FROM drugbank_name AS drugbank
WHERE compound IN (
    -- The other entries of DrugBank's vocabulary have a name but no facts.
    SELECT compound FROM drugcentral_id
    UNION
    SELECT compound FROM drugbank_name WHERE normalize_name(name) IN (SELECT normalize_name(name) FROM name_without_id)
    UNION
    SELECT compound FROM drugbank_id WHERE drugbank_id IN (
        SELECT drugbank_id FROM raw_drugbank_drug
        UNION SELECT drugbank_id FROM raw_drugbank_protein
        UNION SELECT drugbank_id FROM raw_pharmacotherapydb
    )
);

INSERT INTO compound_name
SELECT min(source) OVER (PARTITION BY normalize_name(name)) || ' ' || normalize_name(name), name, 1 FROM name_without_id
WHERE normalize_name(name) NOT IN (SELECT normalize_name(name) FROM compound_name);

-- A SIDER name that no vocabulary knows is usually a fragment, such as "trans" or "salmon".
CREATE OR REPLACE TEMP TABLE preferred_name AS
SELECT compound, name, name IN (FROM known_name) AS is_known
FROM compound_name
WHERE preference < 5
    AND (is_known OR compound NOT LIKE 'SIDER %' OR NOT EXISTS (FROM drugcentral_id))
QUALIFY row_number() OVER (PARTITION BY compound ORDER BY NOT is_known, preference, name) = 1;
