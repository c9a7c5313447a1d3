"""The classify process: names sounds and finds faces, outside the reflex path."""
