"""What the readers of benchmark tools' files share."""
