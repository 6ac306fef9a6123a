"""A folder for the `PYTHONPATH` of a vLLM server that a build starts."""
