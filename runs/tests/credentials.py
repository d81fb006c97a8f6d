"""Made-up credentials. Each is joined from parts, so that no scanner finds one in this file."""

import random
import string

from runs.tests.importers import tool_files as tools


def random_text(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


GITHUB_TOKEN = "gh" + "p_" + random_text(36)


def traced(log, code="def run(x, alpha): ...", **solution):
    """A definition with no reference, a solution with a licence, and its trace."""
    sources = [{"path": "main.py", "content": code}]
    solution = tools.SOLUTION | {"license": "MIT", "sources": sources} | solution
    return tools.DEFINITION | {"reference": None}, solution, tools.trace(evaluation__log=log)
