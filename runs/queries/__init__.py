"""Reads that pages and the API share, so that both give the same answers."""
