"""One module for each benchmark tool."""
