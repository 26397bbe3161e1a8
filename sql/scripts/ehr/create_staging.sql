-- The staging views that validation reads. An adapter defines source_lab, source_prescription and
-- source_patient with any of these columns; those that it omits are NULL.
--
-- Timestamps are local, as written. `*_offset` is the UTC offset in minutes, if the source gave one.
-- `*_has_time` is true if the source wrote a time of day, which may still be a default midnight.
-- `*_text` holds a cell that could not be parsed, and `exclusion_reason` a format-specific drop reason.

CREATE TEMP TABLE lab_template (
    patient_id VARCHAR,
    measured_at TIMESTAMP,
    measured_at_offset SMALLINT,
    measured_at_has_time BOOLEAN,
    time_text VARCHAR,
    value DOUBLE,
    value_text VARCHAR,
    comparator VARCHAR,
    system VARCHAR,
    code VARCHAR,
    test VARCHAR,
    specimen VARCHAR,
    unit VARCHAR,
    status VARCHAR,  -- as the source wrote it
    exclusion_reason VARCHAR
);

CREATE TEMP TABLE prescription_template (
    patient_id VARCHAR,
    started_at TIMESTAMP,
    started_at_offset SMALLINT,
    started_at_has_time BOOLEAN,
    time_text VARCHAR,
    ended_at TIMESTAMP,
    ended_at_offset SMALLINT,
    ended_at_has_time BOOLEAN,
    end_text VARCHAR,
    days_supply DOUBLE,  -- of one fill
    refills DOUBLE,  -- fills after the first
    is_ongoing BOOLEAN,  -- the source states that the drug is still being taken
    confirmed_at TIMESTAMP,  -- the last time at which it is known to have been taken
    status VARCHAR,  -- as the source wrote it
    name VARCHAR,
    route VARCHAR,
    form VARCHAR,
    rxnorm VARCHAR,
    ndc VARCHAR,
    concept_id VARCHAR,
    exclusion_reason VARCHAR
);

CREATE TEMP TABLE patient_template (
    patient_id VARCHAR,
    birth VARCHAR,  -- a year or a date
    sex VARCHAR
);

CREATE TEMP VIEW staged_lab AS
FROM source_lab UNION ALL BY NAME (FROM lab_template WHERE false);

CREATE TEMP VIEW staged_prescription AS
FROM source_prescription UNION ALL BY NAME (FROM prescription_template WHERE false);

CREATE TEMP VIEW staged_patient AS
FROM source_patient UNION ALL BY NAME (FROM patient_template WHERE false);
