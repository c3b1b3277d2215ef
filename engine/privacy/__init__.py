"""Deleting, forgetting and exporting what is kept about people."""
