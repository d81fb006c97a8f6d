"""Follows the site's own links through the test client."""

import html
import re
from collections import Counter, deque
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urldefrag, urljoin, urlsplit

from django.urls import Resolver404, resolve

SITE = "http://testserver"
# The test client serves no static files, and no worker runs to build the export.
NOT_FOLLOWED = (f"{SITE}/static/", f"{SITE}/api/v1/exports/")
MOST_BYTES = 200_000


@dataclass
class Crawl:
    problems: list[str] = field(default_factory=list)
    kinds: Counter = field(default_factory=Counter)
    largest: tuple[int, str] = (0, "")


def kind_of(url):
    """A route, with the names of its parameters and its format."""
    parts = urlsplit(url)
    query = parse_qs(parts.query)
    try:
        route = resolve(parts.path).route
    except Resolver404:
        route = parts.path
    return route, *sorted(query), *query.get("format", [])


def links_of(response, page):
    found = re.findall(r'<(?:a|link)\b[^>]* href="([^"]*)"', page)
    return [*map(html.unescape, found), *re.findall(r"<([^>]+)>", response.get("Link", ""))]


def crawl(client, starts, per_kind, forbidden=()):
    result, ids, fragments = Crawl(), {}, {}
    queue = deque((SITE + path, "the start") for path in starts)
    seen = {url for url, _ in queue}
    while queue:
        url, referrer = queue.popleft()
        response = client.get(url.removeprefix(SITE), follow=True)
        if response.status_code != 200:
            result.problems.append(f"{url}, linked from {referrer}: {response.status_code}")
            continue
        body = response.getvalue().decode(errors="replace")
        result.problems += [f"{url}: shows {text}" for text in forbidden if text in body]
        page = body if "html" in response["Content-Type"] else ""
        if page:
            result.largest = max(result.largest, (len(response.content), url))
            ids[url] = set(re.findall(r' id="([^"]+)"', page))
            if len(response.content) > MOST_BYTES:
                result.problems.append(f"{url}: {len(response.content)} bytes")
        for link in links_of(response, page):
            target, fragment = urldefrag(urljoin(url, link))
            if not target.startswith(f"{SITE}/") or target.startswith(NOT_FOLLOWED):
                continue
            if fragment:
                fragments[target, fragment] = url
            if target not in seen:
                seen.add(target)
                if result.kinds[kind := kind_of(target)] < per_kind:
                    result.kinds[kind] += 1
                    queue.append((target, url))
    result.problems += [
        f"{target}#{fragment}, linked from {referrer}: no such anchor"
        for (target, fragment), referrer in fragments.items()
        if target in ids and fragment not in ids[target]
    ]
    return result
