"""Running a workspace: what the admin screens and the command line have in common."""
