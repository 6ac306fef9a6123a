"""The Dagster side: assets, resources, the instance and the runs of `corpus build`."""
