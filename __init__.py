"""Database benchmarks behind gates that cannot be skipped."""

import os

# Prefect reads this as it is imported, whichever of our modules imports it first.
os.environ.setdefault("DO_NOT_TRACK", "1")
