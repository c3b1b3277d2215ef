"""Errors whose message is written for the person who will read it."""


class CouncilError(Exception):
    """Names a cause and the next step. Safe to show: it never holds a key."""
