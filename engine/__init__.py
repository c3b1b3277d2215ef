"""The council, its seats and funding, providers and the store. Knows no chat platform."""
