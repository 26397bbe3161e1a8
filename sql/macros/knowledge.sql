-- Match the names and identifiers of the public sources.

CREATE OR REPLACE TEMP MACRO normalize_name(name) AS trim(regexp_replace(lower(name), '\s+', ' ', 'g'));

-- The non-empty items of a cell that separates them by |.
CREATE OR REPLACE TEMP MACRO split_list(cell) AS
    list_filter(regexp_split_to_array(trim(cell), '\s*\|\s*'), LAMBDA part: part <> '');

-- 'DOID:2841' gives '2841'.
CREATE OR REPLACE TEMP MACRO strip_prefix(code) AS regexp_extract(code, '[^:]*$');

-- `candidates` has the columns item, value, method and preference. Returns the value of each item at
-- the lowest preference that has exactly one value, since a wrong merge is worse than no match.
CREATE OR REPLACE TEMP MACRO select_unambiguous(candidates) AS TABLE
SELECT item, min(value) AS value, min(method) AS method
FROM query_table(candidates)
WHERE item IS NOT NULL AND value IS NOT NULL
GROUP BY item, preference
HAVING min(value) = max(value)
QUALIFY row_number() OVER (PARTITION BY item ORDER BY preference) = 1;
