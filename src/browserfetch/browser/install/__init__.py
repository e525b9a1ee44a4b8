"""`browserfetch install`: gets a browser that runs. Nothing here is called during a fetch."""
