"""What runs on a user's own machine and talks to any instance. It needs no database."""
