"""Small helpers that any layer may use. They import nothing of the package but its errors."""
