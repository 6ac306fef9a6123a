"""Takes the main text out of web pages, as Markdown."""
