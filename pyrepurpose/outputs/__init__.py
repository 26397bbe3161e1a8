"""Everything that leaves the warehouse: queries, publications and the report."""
