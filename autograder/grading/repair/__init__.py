"""Rebuilds a notebook from the master and whatever the student wrote. Start at `rebuild.py`."""
