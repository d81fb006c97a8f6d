"""What `kernelindex measure --output` writes."""

from runs.importers.files import InputFile
from runs.importers.format import Format
from runs.importers.formats.measure.reader import read
from runs.importers.formats.measure.schema import MARK
from runs.importers.results.nodes import json_with_keys


def recognises(file: InputFile) -> bool:
    return json_with_keys(file, MARK)


FORMAT = Format("measure", "kernelindex measure", recognises, read, ("project",))
