"""The life of a job: its journal, lock, checkpoint, monitor and publishing."""
