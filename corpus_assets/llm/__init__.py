"""The LLM's client, its server, and the cache of its verdicts."""
