"""From events to a turn, and from a turn to parts. No I/O and no clock."""
