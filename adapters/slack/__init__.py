"""Turns Slack's payloads into turns, and screens into blocks."""
