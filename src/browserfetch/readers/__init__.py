"""Bytes or a snapshot in, a Document out. Plain functions: nothing here does I/O."""
