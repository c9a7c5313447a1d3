"""Installing the systemd service, and taking it away again."""
