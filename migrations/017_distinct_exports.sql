-- One row per ordered pair of exports whose shared patient ids the user declared to be different people.
CREATE TABLE ehr.distinct_export (
    source VARCHAR NOT NULL, -- The --name of one export
    other_source VARCHAR NOT NULL -- The --name of the other
);
