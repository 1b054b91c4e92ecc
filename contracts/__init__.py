"""The types and errors that every layer shares. `errors`, `tables` and `workload` need only the standard library."""
