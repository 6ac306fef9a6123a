"""Kernels over Arrow strings."""
