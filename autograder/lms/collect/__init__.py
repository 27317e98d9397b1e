"""Sorts an LMS download, a folder or the exchange into each student's attempts."""
