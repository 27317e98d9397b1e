"""From an attempt's files to its result, and from results to feedback and the report. Start at `evaluate.py`."""
