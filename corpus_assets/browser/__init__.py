"""`corpus browse`: every document of a build, with its fate."""
