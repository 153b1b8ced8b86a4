"""Routing, access and limits for everything that comes in."""
