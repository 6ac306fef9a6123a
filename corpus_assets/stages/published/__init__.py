"""The published filter sets: Gopher, C4 and FineWeb."""
