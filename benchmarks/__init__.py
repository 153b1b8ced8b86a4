"""Real bridge processes and a real Redis, measured against the stand-ins. See docs/performance.md."""
