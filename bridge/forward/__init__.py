"""Qoder's Forward API: models, client and a resumable feed of events."""
