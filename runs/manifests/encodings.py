"""Text as editors, shells and spreadsheets save it."""

import codecs
import json


def detect_encoding(head: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, marked or not, or else Windows-1252.

    Statistical detectors take a UTF-8 file with one bad byte for Windows-1252, and so garble it
    in silence. Here such a file stays UTF-8, and its reader names the line.
    """
    encoding = json.detect_encoding(head)
    as_utf8 = codecs.getincrementaldecoder("utf-8")("replace").decode(head)
    has_only_bad_bytes = "\ufffd" in as_utf8 and head.decode("utf-8", "ignore").isascii()
    return "cp1252" if encoding == "utf-8" and has_only_bad_bytes else encoding
