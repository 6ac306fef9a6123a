"""Trains small language models on samples of corpora, to tell which corpus is better."""
