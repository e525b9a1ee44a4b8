"""What outlives a fetch: the engine, the state of a session, the result cache and the pacing.

This package holds state, and knows nothing of the steps of a fetch, which are in pipeline/.
"""
