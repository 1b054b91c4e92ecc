"""The ways in: parse, call, print."""
