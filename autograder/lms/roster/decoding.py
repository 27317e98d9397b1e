"""Text in whichever encoding a school's computer chose."""

from charset_normalizer import CharsetMatch, from_bytes


def decode(content: bytes, encodings: list[str]) -> CharsetMatch | None:
    """Bytes are hardly ever valid UTF-8 by chance, so that reading wins however odd a name makes it look."""
    readings = from_bytes(content, cp_isolation=encodings, threshold=10.0)
    return next((each for each in readings if "utf_8" in each.could_be_from_charset), readings.best())
