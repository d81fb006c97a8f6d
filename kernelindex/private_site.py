"""With KERNELINDEX_PRIVATE, refuses every request that has neither a login nor a token."""

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve
from django.utils.cache import add_never_cache_headers

from attestations.actions.tokens import account_with_token
from kernelindex.middleware import Handler
from kernelindex.views import error_page
from runs.actions.runners import runner_with_token
from runs.models import ProjectToken

# The health check, and the ways to get a login.
OPEN_ROUTES = {
    *("healthz", "login", "admin:login"),
    *("password_reset", "password_reset_confirm", "invitation"),
}


def require_login_or_token(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not settings.PRIVATE:
            return get_response(request)
        may_enter = _is_open(request) or request.user.is_authenticated or _has_token(request)
        response = get_response(request) if may_enter else _refusal(request)
        del response["Cache-Control"]
        add_never_cache_headers(response)
        return response

    return middleware


def _is_open(request: HttpRequest) -> bool:
    try:
        return resolve(request.path_info).view_name in OPEN_ROUTES
    except Resolver404:
        return False


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def _has_token(request: HttpRequest) -> bool:
    """It reads anything. It writes only through the API, where each route checks its kind."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not (request.method in ("GET", "HEAD") or _is_api(request)):
        return False
    token = token.strip()
    of_project = ProjectToken.objects.with_secret(token)
    return bool(account_with_token(token) or runner_with_token(token) or of_project.exists())


def _refusal(request: HttpRequest) -> HttpResponse:
    if "Authorization" in request.headers and _is_api(request):
        detail = "This index is private, and that token is wrong or revoked."
    elif _is_api(request):
        detail = (
            "This index is private. Send a token from /account as `Authorization: Bearer TOKEN`; "
            "the client reads it from KERNELINDEX_TOKEN."
        )
    elif request.method in ("GET", "HEAD") and "HX-Request" not in request.headers:
        return redirect_to_login(request.get_full_path())
    else:
        detail = "This index is private. Sign in on another tab, then go back and try again."
    response = error_page(request, 401, "You are not signed in", detail)
    response["WWW-Authenticate"] = "Bearer"
    return response
