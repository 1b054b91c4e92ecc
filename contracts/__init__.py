"""What every layer shares. `errors`, `plugins`, `tables` and `workload` need only the standard library."""
