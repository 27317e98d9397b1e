"""The masters in `source/`: made by `init`, compiled, and stored as releases."""
