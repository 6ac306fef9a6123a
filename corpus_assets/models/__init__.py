"""The models that run in the build itself: the embedded judge's, the student, and tokenizers."""
