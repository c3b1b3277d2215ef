"""The database: encrypted records, runs and calls."""
