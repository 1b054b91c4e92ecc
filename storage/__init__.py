"""The home folder with its caches, names and keys; and finding and reading files, table logs and S3."""
