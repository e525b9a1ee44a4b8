"""Passes that each know one kind of element, and rewrite its many markups as one."""
