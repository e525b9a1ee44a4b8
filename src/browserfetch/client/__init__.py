"""Fetcher, Session and their blocking twins. Each call validates, calls and returns."""
