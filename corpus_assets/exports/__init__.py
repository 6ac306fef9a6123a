"""One file a format, and the shuffle that they share."""
