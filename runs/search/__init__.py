"""Turns a question into operations, the best runs for them, and whatever else it names."""
