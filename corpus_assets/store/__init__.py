"""Shards, manifests and the ledger."""
