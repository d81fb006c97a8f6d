from collections.abc import Callable

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.urls import is_valid_path
from django.utils.encoding import escape_uri_path, iri_to_uri

Handler = Callable[[HttpRequest], HttpResponse]


def tidy_urls(get_response: Handler) -> Handler:
    """Redirect a trailing slash away, and refuse NUL, which PostgreSQL cannot search for."""

    def middleware(request: HttpRequest) -> HttpResponse:
        path, query = request.path_info, request.META.get("QUERY_STRING", "")
        if "\0" in path:
            raise Http404
        if "%00" in query or "\0" in query:
            raise BadRequest("The address holds a NUL character.")
        bare = path.rstrip("/")
        if bare and bare != path and not path.startswith("/admin/") and is_valid_path(bare):
            target = escape_uri_path(request.path.rstrip("/"))
            return HttpResponsePermanentRedirect(
                f"{target}?{iri_to_uri(query)}" if query else target,
                preserve_request=request.method not in {"GET", "HEAD"},
            )
        return get_response(request)

    return middleware
