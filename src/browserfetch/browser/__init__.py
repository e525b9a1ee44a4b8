"""The only code that imports Playwright: the pool, and what happens in a page."""
