"""What outlives a fetch: the engine, the state of a session, the caches and the pacing."""
