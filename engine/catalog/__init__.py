"""What each provider's models are, cost and can do."""
