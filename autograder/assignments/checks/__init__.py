"""Connects the grader to the kit's checks: `prepare` observes the reference, and `key` judges submissions."""
