"""Start the engine under test, cache its database and time it."""
