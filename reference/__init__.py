"""Ground truth: one folder per benchmark, and the checks that they share."""
