"""Stands in for `gh api`, for as much of GitHub as the recipe uses. Its state is a JSON file."""

import json
import os
import re
import subprocess
from argparse import ArgumentParser
from pathlib import Path

PAGE_SIZE = 30
LONGEST_COMMENT = 65_536


def pages_of(state, request):
    """Carries the request out, and returns its answer page by page."""
    route = f"{request.method} {request.path.removeprefix('repos/acme/kernels/')}"
    numbers = [int(number) for number in re.findall(r"\d+", route)]
    body = json.loads(request.input.read_text())["body"] if request.input else ""
    assert len(body) <= LONGEST_COMMENT
    comments = state["comments"]
    match re.sub(r"\d+", "N", route):
        case "GET pulls":
            label = request.raw_field.removeprefix("head=")
            return [[pull for pull in state["pulls"] if pull["head"]["label"] == label]]
        case "GET issues/N/comments":
            found = [comment for comment in comments if comment["issue"] == numbers[0]]
            return [found[n : n + PAGE_SIZE] for n in range(0, len(found) or 1, PAGE_SIZE)]
        case "POST issues/N/comments":
            bot = {"login": "github-actions[bot]"}
            comments.append({"id": len(comments), "issue": numbers[0], "user": bot, "body": body})
            return [comments[-1]]
        case "PATCH issues/comments/N":
            comments[numbers[0]]["body"] = body
            return [comments[numbers[0]]]
    raise SystemExit(f"Not Found: {route}")


def main():
    parser = ArgumentParser()
    parser.add_argument("command", choices=["api"])
    parser.add_argument("path")
    parser.add_argument("--method")
    parser.add_argument("--raw-field")
    parser.add_argument("--input", type=Path)
    parser.add_argument("--jq", default=".")
    parser.add_argument("--paginate", action="store_true")
    parser.add_argument("--silent", action="store_true")
    request = parser.parse_args()
    request.method = request.method or ("POST" if request.raw_field or request.input else "GET")
    assert os.environ["GH_TOKEN"]

    file = Path(os.environ["FAKE_GITHUB"])
    state = json.loads(file.read_text())
    pages = pages_of(state, request)
    file.write_text(json.dumps(state))
    if not request.silent:
        for page in pages if request.paginate else pages[:1]:
            subprocess.run(["jq", "-r", request.jq], input=json.dumps(page), text=True, check=True)


if __name__ == "__main__":
    main()
