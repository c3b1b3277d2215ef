"""Shows screens and live answers in a terminal."""
