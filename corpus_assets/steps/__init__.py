"""Steps: the units of work that become assets. They know the store, and nothing of Dagster."""
