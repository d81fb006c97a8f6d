"""A drill on loopback: processes are killed, disks fill up and limits are passed."""
