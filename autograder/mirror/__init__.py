"""Keeps nbgrader's tables and folders in step with the facts, in both directions. Start at `survey.py`."""
