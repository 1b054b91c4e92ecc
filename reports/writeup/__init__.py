"""Check a text against the runs that it cites. `check.py` has the order of work."""
