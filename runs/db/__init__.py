"""What differs between the databases. Nothing here knows a model."""
