"""Every setting comes from the environment; docs/configuration.md lists them."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import dj_database_url

from kernelindex import env
from runs.manifests.limits import Limits

PACKAGE_DIR = Path(__file__).resolve().parent
# The wheel carries templates and static files inside the package; a checkout has them beside it.
IS_CHECKOUT = not (PACKAGE_DIR / "templates").is_dir()
ASSETS_DIR = PACKAGE_DIR.parent if IS_CHECKOUT else PACKAGE_DIR

_user_data = Path(env.text("XDG_DATA_HOME", "~/.local/share")) / "kernelindex"
_default_data = ASSETS_DIR / ".data" if IS_CHECKOUT else _user_data
DATA_DIR = Path(env.text("KERNELINDEX_DATA_DIR", str(_default_data))).expanduser().resolve()
DATA_DIR.mkdir(parents=True, exist_ok=True, mode=0o700)

DEBUG = env.flag("KERNELINDEX_DEBUG")
SECRET_KEY = env.text("KERNELINDEX_SECRET_KEY") or env.stored_secret(DATA_DIR / "secret-key")
ALLOWED_HOSTS = env.names("KERNELINDEX_ALLOWED_HOSTS", "localhost,127.0.0.1,[::1]")

LIMITS = Limits(
    **{
        limit.name: env.number(f"KERNELINDEX_MAX_{limit.name.upper()}", getattr(Limits, limit.name))
        for limit in fields(Limits)
    }
)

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
    "django_htmx",
    "django_tasks",
    "django_tasks_db",
    "ninja",
    "template_partials",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "kernelindex.middleware.tidy_urls",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

ROOT_URLCONF = "kernelindex.urls"
WSGI_APPLICATION = "kernelindex.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["template_partials.templatetags.partials", "runs.templatetags.figures"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "db.sqlite3",
}
if env.text("DATABASE_URL"):
    _database = dict(dj_database_url.parse(env.text("DATABASE_URL")))
if _database["ENGINE"].endswith("sqlite3"):
    _database["CONN_MAX_AGE"] = None
    _database["OPTIONS"] = {
        # Writers queue for the lock up front, and WAL lets readers carry on meanwhile.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-16000",
    }
else:
    _database["CONN_HEALTH_CHECKS"] = True
    _database.setdefault("OPTIONS", {}).setdefault("pool", {"min_size": 1, "max_size": 8})
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}
