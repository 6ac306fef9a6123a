"""Turns raw Chinese and English text into corpora for mid-training language models."""
