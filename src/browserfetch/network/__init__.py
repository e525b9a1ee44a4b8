"""The only code that opens sockets to the web: the guard, and the HTTP client behind it."""
