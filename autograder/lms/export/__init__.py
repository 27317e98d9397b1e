"""Standings as spreadsheets, and as files for an LMS."""
