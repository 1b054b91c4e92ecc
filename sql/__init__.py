"""The only place that edits SQL: it parses queries, finds how to check their answers, and writes them for engines."""
