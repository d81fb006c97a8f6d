"""What people see and say of how a table is read: its roles, its proposal, a saved reading."""
