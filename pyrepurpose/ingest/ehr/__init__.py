"""Health records: an adapter for each format fills the staging views, which are validated once."""
