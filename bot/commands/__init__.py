"""The terminal commands, one module for each group. bot/main.py lists them."""
