"""The store: its tables, manifests and locks, on a disk or on S3."""
