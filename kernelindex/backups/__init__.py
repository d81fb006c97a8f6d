"""Every table of a site in one file, which either database can take back.

The file is Zstandard-compressed JSON Lines: a header that lists the migrations, then for each table
an object that describes it and an array for each row, then an end mark. Django's dumpdata drops
microseconds and sequences, and its loaddata saves rows one by one.
"""

from kernelindex.backups.loading import load
from kernelindex.backups.saving import save

__all__ = ["load", "save"]
