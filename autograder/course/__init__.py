"""The course folder: where things are, its settings, times, words, and safe ways to read and write its files."""
