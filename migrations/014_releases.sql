-- One row per release: a `publish` or `report` that wrote new figures from health records.
-- The last release's tables are kept as meta.released_*, to be written again during a hold-back.
CREATE TABLE meta.release (
    release_id INTEGER NOT NULL, -- Counts up from 1
    run_id INTEGER NOT NULL, -- The run whose results were released
    run_started_at TIMESTAMP NOT NULL, -- When that run began, in UTC
    salt VARCHAR NOT NULL, -- The random salt of the digests, the same for every release
    cohort_digest VARCHAR NOT NULL, -- Salted digest of the records behind the figures
    content_digest VARCHAR NOT NULL, -- Digest of the released tables and their states
    stale_tables VARCHAR NOT NULL, -- The released tables that were stale, as a JSON array
    is_stale BOOLEAN NOT NULL -- True when a refresh was due
);

-- One row per released cohort, kind of digest and hash bucket. Comparing the buckets of two cohorts
-- gives a lower bound on the patients who differ. No row identifies a patient.
CREATE TABLE meta.cohort_sketch (
    cohort_digest VARCHAR NOT NULL, -- The cohort, as in meta.release
    mapping_digest VARCHAR NOT NULL, -- Digest of the terms, settings and versions that it was read with
    kind VARCHAR NOT NULL, -- patient, content or timeline: what each patient's digest covers
    replica INTEGER NOT NULL, -- Which of the independent assignments of patients to buckets
    bucket INTEGER NOT NULL, -- The hash bucket
    checksum BIGINT NOT NULL -- The sum of its patients' salted digests
);

-- One row per released cohort and drug or test, to compare cohorts whose patient rows are not in this file.
CREATE TABLE meta.cohort_count (
    cohort_digest VARCHAR NOT NULL, -- The cohort, as in meta.release
    mapping_digest VARCHAR NOT NULL, -- Digest of the terms, settings and versions that it was read with
    entity VARCHAR NOT NULL, -- drug or test
    name_digest VARCHAR NOT NULL, -- Salted digest of its key
    n_patients INTEGER NOT NULL -- Its patients
);
