-- Before the export $source is replaced or unloaded: record the drug keys that may lose
-- their last input, then delete the drug text that no other load needs.
CREATE TEMP TABLE purge_candidate AS
SELECT drug FROM ehr.prescription
UNION
-- Stale results can still hold the keys of an export that format 10 replaced.
SELECT drug FROM vocab.drug_name WHERE EXISTS (FROM meta.stage_state WHERE state = 'stale');

DELETE FROM ehr.drug_source_name WHERE source = $source;

DELETE FROM vocab.drug_name
WHERE method <> 'name in a public source'
    AND name NOT IN (
        SELECT name FROM ehr.drug_source_name
        UNION SELECT product FROM knowledge.reported_effect
        UNION SELECT product FROM knowledge.reported_use
        UNION SELECT label FROM knowledge.label
    )
    AND lower(name) NOT IN (
        SELECT drug FROM knowledge.drug
        UNION SELECT lower(identifier) FROM knowledge.drug_identifier
        UNION SELECT drug FROM knowledge.loaded_control
    );
