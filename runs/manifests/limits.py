from dataclasses import dataclass

MIB = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    """Each is set by the environment variable KERNELINDEX_MAX_<NAME>."""

    manifest_bytes: int = MIB
    nesting: int = 32
    line_bytes: int = 8 * MIB
    upload_bytes: int = 256 * MIB
    public_upload_bytes: int = 10 * MIB
    expansion_ratio: int = 200
    free_expansion_bytes: int = 10 * MIB
    archive_members: int = 20_000
    note_characters: int = 4_000
    query_characters: int = 300
    api_page_rows: int = 1_000
    api_reads_a_minute: int = 3_000


def size_text(size: int) -> str:
    return f"{size // MIB} MiB" if size >= MIB and size % MIB == 0 else f"{size:,} bytes"
