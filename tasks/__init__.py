"""One Prefect task per stage or gate."""
