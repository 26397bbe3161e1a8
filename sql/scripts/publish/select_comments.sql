-- The working file's comment on each published table and column.
WITH catalog_comment AS (
    SELECT database_name, schema_name || '.' || table_name AS relation, '' AS name, comment
    FROM duckdb_tables()
    UNION ALL
    SELECT database_name, schema_name || '.' || table_name, column_name, comment
    FROM duckdb_columns()
)

SELECT relation, name, comment
FROM catalog_comment
SEMI JOIN (FROM catalog_comment WHERE database_name = 'published') AS published_comment USING (relation, name)
WHERE database_name = 'warehouse' AND comment IS NOT NULL
