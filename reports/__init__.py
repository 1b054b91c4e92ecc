"""What people read: pages, their renderers, the dashboard and the summaries for CI."""
