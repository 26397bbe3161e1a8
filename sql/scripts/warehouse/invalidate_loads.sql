-- Mark every load of $kinds as outdated for $reason, unless it already is.
INSERT INTO meta.outdated_load
SELECT kind, name, $reason
FROM (
    SELECT kind, name FROM meta.input_file WHERE list_contains($kinds, kind)
    EXCEPT
    SELECT kind, name FROM meta.outdated_load
) AS affected
