"""The supervisor, its workers and its endpoints."""
