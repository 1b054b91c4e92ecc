"""The rules that keep a query's meaning in another dialect, for what sqlglot alone gets wrong.

`reading` restates the query with the meanings that DuckDB gives its words, and `writing` says that in the engine's own.
So a rule names one dialect, and never a pair of them.
"""
