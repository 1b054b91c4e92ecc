"""The data of a user's workload: DuckDB reads the folder's files once, into typed Parquet in the cache."""

from .options import TableOptions
from .source import FolderData, FolderSource, read_data

__all__ = ["FolderData", "FolderSource", "TableOptions", "read_data"]
