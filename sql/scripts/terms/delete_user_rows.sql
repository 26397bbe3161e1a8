-- Delete the user's rows of $table whose $key_columns match a row of the query $term_rows.
DELETE FROM $table
WHERE origin = 'user' AND ($key_columns) IN (SELECT ($key_columns) FROM ($term_rows));
