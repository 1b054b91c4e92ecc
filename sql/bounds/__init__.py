"""Forms of a query whose answers show how far a correct engine's may be from the expected one."""
