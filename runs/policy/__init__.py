"""The rules of the index as pure functions. No Django."""
