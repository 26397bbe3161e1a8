"""Read tables from users' and publishers' files.

`layout` locates the table in a file, and `table_scanner` turns that layout into batches of cells.
`table` keeps them in memory; `views` exposes them as typed DuckDB queries, for files of any size.
"""
