-- One row: where these results came from.
CREATE TABLE meta.publication (
    pyrepurpose_version VARCHAR NOT NULL, -- The version that published them
    run_id INTEGER NOT NULL, -- The last run of the working file
    run_started_at TIMESTAMP NOT NULL, -- When that run began, in UTC
    is_simulated BOOLEAN NOT NULL, -- True when the data are the demo's
    is_stale BOOLEAN NOT NULL, -- True when a refresh was due, now or when held-back figures were released
    notice VARCHAR NOT NULL, -- How to read them
    is_held_back BOOLEAN NOT NULL, -- True when too few patients changed, so record results are an earlier release's
    figures_run_id INTEGER NOT NULL, -- The run that the records' figures come from
    figures_run_started_at TIMESTAMP NOT NULL -- When that run began, in UTC
);

-- One row per published table.
CREATE TABLE meta.published_table (
    table_name VARCHAR NOT NULL, -- The table
    n_rows BIGINT NOT NULL, -- Its rows
    state VARCHAR, -- For results: current, stale, held back, skipped or not run
    command VARCHAR -- For results: the command that recomputes them
);
