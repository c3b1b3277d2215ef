"""Turns Discord's events into turns, and screens into components."""
