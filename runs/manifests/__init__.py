"""The kernelindex.dev/v1alpha1 format: reading, validation and digests. No Django."""
