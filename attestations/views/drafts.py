"""Takes an unfinished form through signing in or up.

The pages carry it, so nothing is stored for a visitor. It is in the session only for the redirect
that follows signing in.
"""

from contextlib import suppress

from django.http import HttpRequest, QueryDict

from attestations.forms.measurement import chosen_measurement
from attestations.forms.upload import UploadForm, carried
from runs.manifests.problems import InvalidInput

_KEY = "draft"


def draft_of(request: HttpRequest) -> str:
    """The posted form as one value, unless it carries a draft already."""
    if "draft" in request.POST:
        return request.POST["draft"]
    fields = request.POST.copy()
    fields.pop("csrfmiddlewaretoken", None)
    if "measurement" in request.FILES:
        # One that cannot be read goes on by its name alone, and the form asks for it again.
        fields["file_name"], fields["carried"] = str(request.FILES["measurement"]), ""
        with suppress(InvalidInput):
            if chosen := chosen_measurement({}, request.FILES):
                fields.update(chosen.kept())
    elif request.FILES:
        form = UploadForm(request.POST, request.FILES)
        form.full_clean()
        fields["carried"] = carried(form.chosen)
    return fields.urlencode()


def keep_draft(request: HttpRequest, path: str) -> None:
    if draft := request.POST.get("draft"):
        request.session[_KEY] = {"path": path, "fields": draft}


def resumed_draft(request: HttpRequest) -> QueryDict | None:
    if request.method == "GET" and request.session.get(_KEY, {}).get("path") == request.path:
        return QueryDict(request.session.pop(_KEY)["fields"])
    return None
