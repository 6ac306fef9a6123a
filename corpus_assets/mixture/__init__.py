"""Plans a mixture from its documents' lengths. It reads no file."""
