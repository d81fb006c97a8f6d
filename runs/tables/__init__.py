"""Each table is declared here once: its filters, its rows and its columns.

Pages, CSV, Markdown, JSON, snapshots and the client all read that declaration.
"""
