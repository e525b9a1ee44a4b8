"""The tools that agents get, over MCP or function calling.

`specs.py` says what a model may ask, `tools.py` runs the call, `replies.py` words the outcome and
`toolset.py` gives it each API's shape. A model can never change the policy or the settings, a
failure is a reply that it can act on, and text from a page is always marked as untrusted.
"""
