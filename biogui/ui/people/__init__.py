"""The People page: search, records, import and erasure."""
