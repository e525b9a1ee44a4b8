"""The HTTP service. Only `config` can be imported without the `server` extra."""
