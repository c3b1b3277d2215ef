"""Commands, screens and the live reply, written once for every platform."""
