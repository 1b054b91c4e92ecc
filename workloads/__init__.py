"""A user's workload: a folder of data files and SQL."""
