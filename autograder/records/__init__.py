"""The facts of a course, and the standings that follow from them. Start at `facts.py`, then `standing.py`."""
