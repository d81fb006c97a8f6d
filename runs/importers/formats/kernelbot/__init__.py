"""GPU MODE's KernelBot, and its client popcorn."""
