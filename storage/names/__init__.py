"""The names that a request may carry: those that are installed, and those that the user has registered."""
