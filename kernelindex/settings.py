"""Every setting comes from the environment; docs/configuration.md lists them."""

from dataclasses import fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django
from csp.constants import NONE, SELF
from django.http.request import split_domain_port

from kernelindex import env
from runs.manifests.limits import Limits

PACKAGE_DIR = Path(__file__).resolve().parent
# The wheel carries templates and static files inside the package; a checkout has them beside it.
IS_CHECKOUT = not (PACKAGE_DIR / "templates").is_dir()
ASSETS_DIR = PACKAGE_DIR.parent if IS_CHECKOUT else PACKAGE_DIR

_user_data = Path(env.text("XDG_DATA_HOME", "~/.local/share")) / "kernelindex"
_default_data = ASSETS_DIR / ".data" if IS_CHECKOUT else _user_data
DATA_DIR = env.folder("KERNELINDEX_DATA_DIR", _default_data)

DEBUG = env.flag("KERNELINDEX_DEBUG")
PRIVATE = env.flag("KERNELINDEX_PRIVATE")
SECRET_KEY = env.text("KERNELINDEX_SECRET_KEY") or env.stored_secret(DATA_DIR / "secret-key")

SITE_URL = env.origin("KERNELINDEX_SITE_URL")
_hosts = env.names("KERNELINDEX_ALLOWED_HOSTS")
if SITE_URL:
    _hosts.append(split_domain_port(urlsplit(SITE_URL).netloc)[0])
# Without names, `serve` adds the address that it listens on.
HOSTS_ARE_NAMED = bool(_hosts)
ALLOWED_HOSTS = [*_hosts, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
TRUSTED_PROXIES = env.number("KERNELINDEX_TRUSTED_PROXIES", 0)

if env.flag("KERNELINDEX_HTTPS"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = env.number("KERNELINDEX_HSTS_SECONDS", 365 * 24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    # A name that begins with a dot stands for its subdomains, which may not be ours to trust.
    CSRF_TRUSTED_ORIGINS += [f"https://{host}" for host in _hosts if host[0] not in ".*"]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# Any site's pages may read the API. These routes take a POST only because the question is too long
# for an address; `api_middleware.is_api_read` adds every GET.
CORS_ALLOW_ALL_ORIGINS = True
CORS_URLS_REGEX = r"^/api/v1/(compare|resolve/.*)$"
CORS_ALLOW_METHODS = ["GET", "HEAD", "POST"]
# Without Authorization, so that no such page can send a token.
CORS_ALLOW_HEADERS = ["Content-Type", "If-None-Match"]
CORS_EXPOSE_HEADERS = ["ETag", "Retry-After"]

WEB_WORKERS = env.number("KERNELINDEX_WORKERS", 2, minimum=1)
WEB_THREADS = env.number("KERNELINDEX_THREADS", 4, minimum=1)
ACCESS_LOG = env.flag("KERNELINDEX_ACCESS_LOG")

PAGE_CACHE_BYTES = env.number("KERNELINDEX_PAGE_CACHE_BYTES", 4 * 1024 * 1024)
# The most that one page may take, compressed. Django's cache counts entries, not bytes.
CACHED_PAGE_BYTES = max(32 * 1024, PAGE_CACHE_BYTES // 1024)
_most_pages = max(1, PAGE_CACHE_BYTES // CACHED_PAGE_BYTES)
_in_process: dict[str, Any] = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
_pages = _in_process | {
    "LOCATION": "pages",
    # When it is full, only the least recently used page goes.
    "OPTIONS": {"MAX_ENTRIES": _most_pages, "CULL_FREQUENCY": _most_pages},
}
_redis = env.redis_url("KERNELINDEX_REDIS_URL")
if _redis:
    _pages = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": _redis,
        "OPTIONS": {"socket_connect_timeout": 0.5, "socket_timeout": 0.5},
    }
CACHES = {
    "default": _in_process,
    "pages": _pages | {"KEY_PREFIX": "kernelindex:pages", "TIMEOUT": 3600},
}

_mail_port = env.number("KERNELINDEX_EMAIL_PORT", 587)
_mail_is_encrypted = env.flag("KERNELINDEX_EMAIL_TLS", True)
_smtp = {
    "host": env.text("KERNELINDEX_EMAIL_HOST"),
    "port": _mail_port,
    "username": env.text("KERNELINDEX_EMAIL_USER"),
    "password": env.text("KERNELINDEX_EMAIL_PASSWORD"),
    "use_ssl": _mail_is_encrypted and _mail_port == 465,
    "use_tls": _mail_is_encrypted and _mail_port != 465,
    "timeout": 10,
}
HAS_MAIL_SERVER = bool(_smtp["host"])
_mail_backend = f"django.core.mail.backends.{'smtp' if HAS_MAIL_SERVER else 'console'}.EmailBackend"
if django.VERSION >= (6, 1):
    MAILERS = {"default": {"BACKEND": _mail_backend, "OPTIONS": _smtp if HAS_MAIL_SERVER else {}}}
    # A site may do without a mail server: curators are shown each message that was only printed.
    SILENCED_SYSTEM_CHECKS = ["mail.E001"]
else:
    EMAIL_BACKEND = _mail_backend
    EMAIL_HOST, EMAIL_PORT, EMAIL_TIMEOUT = _smtp["host"], _smtp["port"], _smtp["timeout"]
    EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _smtp["username"], _smtp["password"]
    EMAIL_USE_SSL, EMAIL_USE_TLS = _smtp["use_ssl"], _smtp["use_tls"]
DEFAULT_FROM_EMAIL = SERVER_EMAIL = env.text("KERNELINDEX_EMAIL_FROM", "kernelindex@localhost")

LIMITS = Limits(
    **{
        limit.name: env.number(f"KERNELINDEX_MAX_{limit.name.upper()}", getattr(Limits, limit.name))
        for limit in fields(Limits)
    }
)

# What one client may do in an hour.
RATES = {
    name: env.number(f"KERNELINDEX_HOURLY_{name.upper()}", default, minimum=1)
    for name, default in {
        "notes": 20,
        "reports": 10,
        "sign_ups": 5,
        "wrong_passwords": 10,
        "password_resets": 5,
        "checks": 60,
        "submissions": 10,
        "project_uploads": 5000,
    }.items()
}
# How long a request waits for the write lock, which a long import holds.
LOCK_WAIT_SECONDS = 60

DATA_UPLOAD_MAX_NUMBER_FILES = 1000

# The CSV files that are built with each export, and the function that writes each.
FLAT_FILES = {
    "runs.csv": "runs.tables.flat.write_runs",
    "serving-runs.csv": "runs.serving.flat.write_serving_runs",
}

FETCH_ALLOWED_HOSTS = env.names(
    "KERNELINDEX_FETCH_ALLOWED_HOSTS",
    "raw.githubusercontent.com,github.com,objects.githubusercontent.com,"
    "release-assets.githubusercontent.com,research.nvidia.com",
)
PUBLIC_CATALOG_URL = env.text(
    "KERNELINDEX_PUBLIC_CATALOG_URL",
    "https://raw.githubusercontent.com/SamMausberg/KernelIndex/main/registry/exports/latest.json",
)
SOL_API_URL = env.text(
    "KERNELINDEX_SOL_API_URL", "https://research.nvidia.com/benchmarks/sol-execbench/api"
)
SOL_API_TOKEN = env.text("KERNELINDEX_SOL_API_TOKEN")

INSTALLED_APPS = [
    "kernelindex",
    "attestations",
    "runs",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "corsheaders",
    "csp",
    "django_htmx",
    "django_tasks_db",
    "ninja",
]
_builtins = ["runs.templatetags.figures", "runs.templatetags.drawing"]
if django.VERSION < (6,):  # Later ones have tasks and partials built in.
    INSTALLED_APPS += ["django_tasks", "template_partials"]
    _builtins.append("template_partials.templatetags.partials")

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "kernelindex.api_middleware.api_conventions",
    "kernelindex.page_cache.PageCache",
    "csp.middleware.CSPMiddleware",
    "kernelindex.middleware.tidy_urls",
    "kernelindex.lock_waits.limit_waiting_writers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "kernelindex.private_site.require_login_or_token",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "kernelindex.control_characters.ControlCharacters",
    "kernelindex.guards.Guards",
]

ROOT_URLCONF = "kernelindex.urls"
WSGI_APPLICATION = "kernelindex.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": _builtins,
            "libraries": {
                "history": "runs.history.tags",
                "serving": "runs.serving.tags",
                "suites": "runs.suites.tags",
            },
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

_database: dict[str, Any] = env.database("DATABASE_URL") or {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "db.sqlite3",
}
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # Writers queue for the lock up front, and WAL lets readers carry on meanwhile.
        "transaction_mode": "IMMEDIATE",
        "timeout": LOCK_WAIT_SECONDS,
        # Without a limit, the log would keep the size of the largest import.
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=16000000; PRAGMA cache_size=-16000"
        ),
    }
else:
    _database["OPTIONS"] = {"connect_timeout": 5} | _database.get("OPTIONS", {})
    _database["CONN_HEALTH_CHECKS"] = True
# Each thread keeps its connection. A pool would wait seconds over each one that a restart ended.
_database["CONN_MAX_AGE"] = 0 if _database["OPTIONS"].get("pool") else None
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

CSRF_FAILURE_VIEW = "attestations.views.signing_in.csrf_failure"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "account"

TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
STATIC_ROOT = DATA_DIR / "static"
STATIC_ROOT.mkdir(exist_ok=True)
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "kernelindex.server.static.Storage"},
}
WHITENOISE_USE_FINDERS = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "kernelindex": {"level": "INFO"},
        # It warns on every HEAD request, whose body Django leaves to the server to drop.
        "gunicorn.http.wsgi": {"level": "ERROR"},
    },
}
