"""Firecrawl's `scrape`, `map` and `crawl`, so that its clients need only another base URL and key.

Each field of a request is met, refused, or named in a warning. None is dropped in silence.
"""
