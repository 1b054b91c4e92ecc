"""The work of `check`: run every query, and shrink each failure to a script that reproduces it."""
