"""The data of a user's workload: DuckDB reads the folder's files once, into typed Parquet in the cache."""
