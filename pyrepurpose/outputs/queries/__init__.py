"""Read-only queries of stored results. They import no numerical library."""
