"""A whole site: which pages it has, the walk through them, and the folder that they go into."""
