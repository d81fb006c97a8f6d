"""What a project's maintainers and its curators do, through their pages."""

import re
from html import unescape

from attestations.tests.visitors import signed_in
from runs.history.actions import maintaining
from runs.models import Maintainer

SETTINGS = "/projects/acme/settings"
CLAIMS = "/admin/runs/maintainer/"


def maintainer_of(job, name):
    client = signed_in(name)
    client.maintainer = maintaining.appoint(job.project, client.account, actor="curator")
    return client


def decide(curator, action, claim=None, reason="Seen.", status=302):
    form = {"action": action, "_selected_action": (claim or Maintainer.objects.get()).id}
    response = curator.post(CLAIMS, form | {"confirmed": 1, "reason": reason})
    assert response.status_code == status
    return response


def opened(response, form):
    """What a browser would send for one of the settings page's forms."""
    markup = response.text.partition(f'<form id="{form}"')[2].partition("</form>")[0]
    inputs = re.findall(r'<input[^>]* name="(\w+)"(?: value="([^"]*)")?', markup)
    return {name: unescape(value) for name, value in inputs}
