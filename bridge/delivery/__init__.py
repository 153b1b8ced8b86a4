"""Makes a chat show a list of parts, within the platform's limits."""
