"""One OpenAI-compatible streaming client, and each provider as a row of data."""
