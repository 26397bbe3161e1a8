-- The names of the loads of $kind. Terms can exist without file metadata, because format 10
-- deleted it together with the demo's data.
SELECT name FROM meta.input_file WHERE kind = $kind
UNION
SELECT name FROM vocab.user_term WHERE kind = $kind
ORDER BY 1
