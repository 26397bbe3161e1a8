-- The temporary tables that the scripts of `load knowledge` share.

-- Filled from the drug terminology: the names that it knows, and the key of each compound.
CREATE OR REPLACE TEMP TABLE known_name (name VARCHAR);
CREATE OR REPLACE TEMP TABLE compound (compound VARCHAR, drug VARCHAR, is_known BOOLEAN);

-- `reason` is 'kept', or the reason for dropping the rows.
CREATE OR REPLACE TEMP TABLE row_outcome (step VARCHAR, reason VARCHAR, row_count BIGINT);
CREATE OR REPLACE TEMP TABLE unmapped (term_type VARCHAR, term VARCHAR, detail VARCHAR, row_count BIGINT);
