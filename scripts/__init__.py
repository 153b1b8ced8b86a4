"""Set-up for the make targets. It runs before anything is installed, so it uses the standard library alone."""
