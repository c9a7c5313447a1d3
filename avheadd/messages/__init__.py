"""Every message, in a module for each publisher. `topics` has the table and the wire format."""
