"""The files that every dashboard has, which are copied into it as they are."""
