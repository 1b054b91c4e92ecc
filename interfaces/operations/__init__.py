"""The bodies of the commands that are not runs. The command line and the MCP server share them."""
