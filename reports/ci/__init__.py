"""The two gates for CI, each with a summary that is short enough for a pull request."""
