"""Mixtures: several corpora, interleaved to shares that are counted in tokens."""
