ALTER TABLE meta.migration ADD COLUMN checksum VARCHAR;
COMMENT ON COLUMN meta.migration.checksum IS 'SHA-256 of its statements, without comments and layout';

ALTER TABLE meta.outdated_load ADD COLUMN reason VARCHAR;
COMMENT ON COLUMN meta.outdated_load.reason IS 'Why the load must be repeated';
COMMENT ON COLUMN meta.outdated_load.kind IS 'ehr, effects, controls, indications or knowledge';
COMMENT ON TABLE meta.outdated_load IS 'One row per load that predates a change of terms, vocabulary or loading rules. Results that depend on it are stale until it is repeated.';

-- One row per export and drug text in it: which rows of vocab.drug_name the export needs.
CREATE TABLE ehr.drug_source_name (
    source VARCHAR NOT NULL, -- The --name of the export
    name VARCHAR NOT NULL -- The drug text, as in vocab.drug_name
);

-- Format 10 did not record the export of a name, so attribute it to each export that has its drug.
INSERT INTO ehr.drug_source_name
SELECT DISTINCT source, name
FROM (SELECT DISTINCT source, drug FROM ehr.prescription JOIN ehr.patient USING (patient_key))
JOIN vocab.drug_name USING (drug);

-- Every load of these kinds in a format 10 file lacks data that the current rules need.
DELETE FROM meta.outdated_load;

INSERT INTO meta.outdated_load
SELECT DISTINCT
    kind,
    name,
    CASE kind
        WHEN 'ehr' THEN 'an earlier version loaded the records without times of day, routes, statuses, refills and strict drug names'
        WHEN 'indications' THEN 'an earlier version loaded the indications without their relation column'
        ELSE 'an earlier version loaded the ' || kind || ' without strict drug names'
    END
FROM meta.input_file
WHERE kind IN ('ehr', 'effects', 'controls', 'indications');
