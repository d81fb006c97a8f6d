"""What to do with a file that no format recognises."""

import re

from runs.importers.files import InputFile

_NSYS = "Write its kernel summary: nsys stats --report cuda_gpu_kern_sum --format csv FILE."
_NCU = "Write it as CSV: ncu --import FILE --csv."
_TABLE = "a table with one result a row, as in the template at /formats/results-table.csv"
# By the first bytes, the name or the text: what the file is, and what to do.
_KNOWN = (
    (r"\ANVR\0|\.ncu-rep$", "an Nsight Compute report", _NCU),
    (r"\.(nsys-rep|qdrep)$", "an Nsight Systems report", _NSYS),
    (
        r"\ASQLite format 3",
        "an SQLite database",
        f"From rocprofv3, ask for --output-format csv. From Nsight Systems: {_NSYS}",
    ),
    (r"\APAR1", "a Parquet file", "Save its rows as CSV, or KernelBot's as JSON lines."),
    (r"\A\xd0\xcf\x11\xe0", "an old Office file", "Save it as .xlsx or CSV."),
    (r"\A(%PDF|\x89PNG|\xff\xd8\xff)", "a document or picture", f"Type its figures into {_TABLE}."),
    (r"^==PROF==|^ *Section: GPU Speed", "Nsight Compute's text", "Run ncu with --csv."),
    (r"^Benchmark +Time +CPU", "Google Benchmark's text", "Run it with --benchmark_out=FILE.json."),
    (r"^Name \(time in ", "pytest-benchmark's text", "Run it with --benchmark-json=FILE.json."),
    (r"\| +Samples +\| +CPU Time|^Pass: Cold:", "NVBench's text", "Run it with --json FILE.json."),
    (r'"traceEvents"', "a timeline", f"Put its kernels' times into {_TABLE}."),
    (r"\A\s*<(!doctype )?html", "a web page", "Download the raw file, not the page that shows it."),
)


def known_kind(file: InputFile) -> str | None:
    """What it is and what to do, if it is a kind of file that is known and not read."""
    with file.path.open("rb") as stream:
        start = stream.read(16).decode("latin-1")
    for pattern, what, remedy in _KNOWN:
        if any(re.search(pattern, text, re.M | re.I) for text in (start, file.name, file.head())):
            return f"It looks like {what}. {remedy}"
    return None


def advice_for(file: InputFile) -> str:
    return known_kind(file) or f"Import the JSON or CSV that your tool can write, or else {_TABLE}."
