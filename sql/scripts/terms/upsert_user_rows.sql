-- Write $column_names of the query $term_rows to $table. Other columns keep the bundled value or take the default.
INSERT OR REPLACE INTO $table BY NAME
SELECT $column_names, 'user' AS origin FROM ($term_rows);
