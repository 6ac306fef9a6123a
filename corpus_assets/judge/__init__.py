"""The two judges, vLLM and embedded, and the cache of their verdicts."""
