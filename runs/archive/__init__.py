"""The export: how the public record is written to it, and read back from it."""
