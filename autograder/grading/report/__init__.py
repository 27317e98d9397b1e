"""How a class did, for the next lecture."""
