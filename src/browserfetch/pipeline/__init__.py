"""One call from URL to result. Start at fetch.py, which has a fetch from top to bottom.

An `Engine` is what a Fetcher owns, a `SessionState` what passes from page to page, and a `Job` one
attempt at one URL. The layers above see only `Pipeline`.
"""
