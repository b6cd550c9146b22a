"""The DuckDB connection that rules run in, and the cache of their verdicts."""
