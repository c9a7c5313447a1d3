"""ZeroMQ between the daemon's processes."""
