"""A whole site: which pages it has, the walk through them, and the folder that they go into.

`crawler` walks, `site` makes its requests, and `saving` puts its steps into a `folder`. What must
hold: a crawl is complete only if it read every page that it found, no request gets more reach or
credentials than the start URL has, and an update loses no stored text on a failure.
"""
