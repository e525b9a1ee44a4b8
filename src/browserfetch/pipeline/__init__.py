"""One call, from URL to result. The layers above see only `Pipeline`.

To follow a fetch, read `Pipeline.fetch`, then fetch.py (cache, attempts, excerpt), route.py (plain
HTTP or the browser), and plain.py or rendered.py. job.py has the `Call` and `Job` that they use.
"""
