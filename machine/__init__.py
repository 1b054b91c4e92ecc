"""The hardware, limits and processes of this machine."""
