"""Measures a council against its own members, on questions with known answers."""
