-- Map every source's drug identifiers to keys.

CREATE OR REPLACE TEMP TABLE drugbank_drug AS
SELECT drugbank_id, drug, method FROM drugbank_id JOIN compound USING (compound);

CREATE OR REPLACE TEMP TABLE drugcentral_drug AS
SELECT id, drug, method FROM drugcentral_id JOIN compound USING (compound);

CREATE OR REPLACE TEMP TABLE named_drug AS
WITH candidate (item, value, method, preference) AS ( -- noqa: ST03
    SELECT normalize_name(name), drug, if(preference < 5, 'name', 'synonym'), preference
    FROM compound_name JOIN compound USING (compound)
)

SELECT item AS name, value AS drug, method FROM select_unambiguous(candidate);

CREATE OR REPLACE TEMP TABLE cui_drug AS
SELECT identifier AS cui, min(drug) AS drug
FROM raw_drugcentral_identifier JOIN drugcentral_drug USING (id)
WHERE id_type = 'UMLSCUI'
GROUP BY identifier HAVING min(drug) = max(drug);

-- A STITCH id contains a PubChem id. One flat id can cover several drugs (quinine and quinidine), so
-- stereo ids are matched first. A PubChem id of several drugs, such as an ion's, is not used.
CREATE OR REPLACE TEMP TABLE stitch_drug AS
WITH stitch AS (
    SELECT DISTINCT flat_id, stereo_id FROM raw_sider_effect
    UNION
    SELECT flat_id, flat_id AS stereo_id FROM raw_sider_indication ANTI JOIN raw_sider_effect USING (flat_id)
),

stitch_cid AS (
    SELECT *, TRY_CAST(stereo_id[5:] AS BIGINT) AS cid, 'stereo' AS kind, 2 AS base_preference FROM stitch
    UNION ALL
    SELECT *, TRY_CAST(flat_id[5:] AS BIGINT), 'flat', 5 FROM stitch
),

pubchem AS (
    SELECT TRY_CAST(identifier AS BIGINT) AS cid, drug, 'DrugCentral' AS origin, 0 AS preference_offset
    FROM raw_drugcentral_identifier JOIN drugcentral_drug USING (id) WHERE id_type = 'PUBCHEM_CID'
    UNION ALL
    SELECT TRY_CAST(pubchem_id AS BIGINT), drug, 'DrugBank', 2
    FROM raw_drugbank_pubchem JOIN drugbank_drug USING (drugbank_id)
),

first_word AS (
    SELECT DISTINCT split_part(name, ' ', 1) AS name, drug FROM named_drug
    WHERE name LIKE '% %' AND method = 'name' AND drug IN (SELECT drug FROM compound WHERE is_known)
),

by_name AS (
    SELECT flat_id, stereo_id, drug, is_unique, count(*) OVER (PARTITION BY flat_id) AS form_count,
        drug IN (SELECT drug FROM compound WHERE is_known) AS is_known,
        EXISTS ( -- noqa: CP03, LT01, LT06
            SELECT 1 FROM first_word WHERE name = named_drug.name AND drug <> named_drug.drug
        ) AS may_be_truncated
    FROM stitch JOIN sider_name USING (flat_id)
    JOIN named_drug ON named_drug.name = normalize_name(sider_name.name)
),

candidate (item, value, method, preference) AS ( -- noqa: ST03
    SELECT (flat_id, stereo_id), drug, kind || ' PubChem id in ' || origin, base_preference + preference_offset
    FROM stitch_cid JOIN pubchem USING (cid)
    UNION ALL
    -- A complete, known name takes precedence over a PubChem id, which is often wrong for large molecules.
    SELECT (flat_id, stereo_id), drug, 'name',
        CASE
            WHEN may_be_truncated OR NOT is_unique THEN 8
            WHEN is_known AND form_count = 1 THEN 1
            ELSE 3
        END
    FROM by_name WHERE is_unique OR (is_known AND NOT may_be_truncated)
)

SELECT item[1] AS flat_id, item[2] AS stereo_id, value AS drug, method
FROM select_unambiguous(candidate);

INSERT INTO knowledge.drug_identifier
SELECT 'drugbank', drugbank_id, drug, method FROM drugbank_drug
UNION ALL SELECT 'drugcentral', id, drug, method FROM drugcentral_drug
UNION ALL SELECT 'name', name, drug, method FROM named_drug
UNION ALL SELECT 'umls', cui, drug, 'DrugCentral' FROM cui_drug
UNION ALL SELECT 'stitch', stereo_id, drug, method FROM stitch_drug
ORDER BY ALL;

INSERT INTO vocab.drug_name BY NAME
SELECT name, drug, 'name in a public source' AS method FROM named_drug
WHERE method = 'name' AND name NOT IN (SELECT lower(name) FROM vocab.drug_name)
ORDER BY ALL;
