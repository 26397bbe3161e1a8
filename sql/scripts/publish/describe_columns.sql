-- One row per column of each table and view, with its comment and its relation's.
SELECT
    schema_name,
    table_name,
    relation_type,
    relation.comment AS relation_comment,
    column_name,
    data_type,
    relation_column.comment
FROM duckdb_columns() AS relation_column
JOIN (
    SELECT table_oid, 'Table' AS relation_type, comment FROM duckdb_tables()
    UNION ALL
    SELECT view_oid, 'View', comment FROM duckdb_views()
) AS relation USING (table_oid)
WHERE database_name = current_database() AND NOT internal
ORDER BY schema_name, table_name, column_index
