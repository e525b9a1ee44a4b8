"""The one path of a fetch, from a URL through the layers to a result."""
