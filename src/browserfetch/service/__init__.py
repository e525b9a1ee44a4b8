"""The HTTP service. Only `config` can be imported without the `server` extra.

All routes share one Fetcher, whose policy and settings no request can change. `middleware.py`
admits, bounds and logs every request before any route sees it. Nothing of a target URL is logged,
and nothing that one client's fetch gains, such as a cookie, reaches another's.
"""
