"""Tables that are frozen for good, so that they can be cited."""
