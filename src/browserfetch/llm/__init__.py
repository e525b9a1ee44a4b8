"""Optional models: the only package that talks to one. Its extras are imported on first use."""
