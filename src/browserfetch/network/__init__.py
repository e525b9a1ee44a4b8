"""The only code that opens sockets to the web: the guard, and the HTTP client behind it.

A `Permit` judges and opens every connection of one fetch. The browser asks it through a `Gate`, and
the plain route's `Client` through `Connections`. What must hold: nothing is dialled, sent on a kept
connection or served from the cache unless the permit of the fetch that wants it allows it.
"""
