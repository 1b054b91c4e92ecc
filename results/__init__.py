"""The result record, its store, and what is computed from it."""
