"""The host and the path of a web address."""

import polars as pl

_PARTS = r"^(?:[a-z][a-z0-9+.-]*://|//)?(?:[^/?#@]*@)?([^/?#:\s]+)(?::\d*)?(/[^?#\s]*)?"


def _lower(urls: pl.Expr) -> pl.Expr:
    return urls.str.strip_chars(' \t\r\n<>"').str.to_lowercase()


def host_of(urls: pl.Expr) -> pl.Expr:
    """In lower case, and without a port. The address may lack its `https://`."""
    return _lower(urls).str.extract(_PARTS, 1).str.strip_chars(".")


def path_of(urls: pl.Expr) -> pl.Expr:
    """In lower case, without a query or a last `/`. Empty for a site's top."""
    return _lower(urls).str.extract(_PARTS, 2).fill_null("").str.strip_chars_end("/")
