"""The program: settings, command line, wiring, scheduled jobs and health."""
