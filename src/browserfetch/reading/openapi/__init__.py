"""API consoles, read from their OpenAPI or Swagger description. No I/O."""
