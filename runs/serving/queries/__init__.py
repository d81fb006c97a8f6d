"""Reads of serving results, which pages and the API share."""
