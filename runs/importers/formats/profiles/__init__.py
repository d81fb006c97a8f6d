"""What profilers write. They name kernels, not problems."""
