"""What the core and the adapters share."""
