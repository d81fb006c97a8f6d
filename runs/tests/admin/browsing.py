"""Fills in admin's forms as a browser does, with the hidden fields that their pages hold."""

from collections import defaultdict
from html.parser import HTMLParser

from runs.admin.base import list_of


class _Inputs(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms = []

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.forms.append(defaultdict(list))
        elif tag == "input" and attributes.get("type") == "hidden" and self.forms:
            self.forms[-1][attributes["name"]].append(attributes.get("value") or "")


def hidden_fields(page, having="csrfmiddlewaretoken"):
    """Of the page's last form that has this field."""
    inputs = _Inputs()
    inputs.feed(page.text)
    return dict([form for form in inputs.forms if having in form][-1])


def ask(client, action, *rows):
    """The page that asks for a reason."""
    chosen = {"action": action, "_selected_action": [row.pk for row in rows]}
    return client.post(list_of(type(rows[0])), chosen)


def confirm(client, page, **fields):
    data = hidden_fields(page, "confirmed") | {"reason": "Looked again"} | fields
    return client.post(page.request["PATH_INFO"], data, follow=True)


def listed(page):
    """By heading, each thing that the page says will change."""
    return {
        section.heading: [f"{item.name} {item.details}".strip() for item in section.listed]
        for section in page.context["changes"].sections
    }
