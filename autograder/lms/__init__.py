"""Other systems' files: class lists and downloads to read, and sheets to fill in."""
