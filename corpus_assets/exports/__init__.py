"""The export formats, and the shuffle that they share."""
