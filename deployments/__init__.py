"""Where flows run: the local Prefect server and the deployments."""
