"""One small module per engine, and the worker process that hosts it."""
