"""Serving runs: their boards, pages, JSON and admin."""
