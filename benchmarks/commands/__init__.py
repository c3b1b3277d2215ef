"""Times every command, button and screen, at usual sizes and at ten times those."""
