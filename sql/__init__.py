"""Read a user's SQL with sqlglot: refuse what is not a query, find how to check its answer, and translate it."""
