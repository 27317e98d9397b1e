"""Reads class lists, and finds which student each row is."""
