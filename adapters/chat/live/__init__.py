"""The live reply: follows a run, and writes it to a chat platform."""
