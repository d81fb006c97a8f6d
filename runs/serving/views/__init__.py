"""The pages of serving results."""
