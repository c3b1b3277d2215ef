"""Setting a council up: what the screens in chat and the command line have in common."""
