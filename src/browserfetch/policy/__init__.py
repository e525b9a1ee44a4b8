"""May this URL be asked for, and may this address be dialled? No I/O lives here.

Each verdict is a pure function of a URL or an address, so it can be tested without a connection.
URLs are parsed as Chromium parses them, since two readings of one URL are a way past a guard.
`network/` and `browser/` enforce the verdicts.
"""
