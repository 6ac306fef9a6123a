"""Functions that measure, hash, cut and mask text, mostly a whole column at a time."""
