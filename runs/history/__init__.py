"""A project's results over its commits: series, regressions, maintainers and their uploads."""
