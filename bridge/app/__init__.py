"""Settings, wiring, the HTTP server and the command line."""
