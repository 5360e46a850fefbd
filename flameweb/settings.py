"""Django's settings. docs/settings.md lists the environment variables that change them."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import dj_database_url
from django.utils.functional import lazy

from flameweb import environment

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = environment.data_folder()
CACHE_DIR = DATA_DIR / "cache"
CACHE_BYTES = environment.number("FLAMEWEB_CACHE_GB", 50) * 10**9

DEBUG = environment.flag("FLAMEWEB_DEBUG")
SECRET_KEY = lazy(environment.secret_key, str)(DATA_DIR)  # the folder may not be made yet
ENCRYPTION_KEY = environment.encryption_key("FLAMEWEB_ENCRYPTION_KEY")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.names("FLAMEWEB_ALLOWED_HOSTS")]

_PUBLIC = environment.address("FLAMEWEB_PUBLIC_URL", "https", "http")
PUBLIC_URL = f"{_PUBLIC.scheme}://{_PUBLIC.netloc}" if _PUBLIC.hostname else ""
if _PUBLIC.hostname:
    ALLOWED_HOSTS.append(_PUBLIC.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
BEHIND_TLS = _PUBLIC.scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_TLS
SECURE_HSTS_SECONDS = 30 * 86_400 * BEHIND_TLS

INSTALLED_APPS = [
    "apps.core",
    "apps.accounts",
    "apps.plant",
    "apps.jobs",
    "apps.datasets",
    "apps.registry",
    "apps.burner",
    "apps.fire",
    "apps.monitoring",
    "apps.historian",
    "apps.operations",
    "apps.dashboard",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "apps.core.content_security.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "apps.accounts.access.AccessMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",  # after access, since it reads the body
    "apps.core.errors.ErrorMiddleware",
    "apps.plant.middleware.site_time_zone",
]
ROOT_URLCONF = "flameweb.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.monitoring.context_processors.alarm_summary",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "apps.core.template_filters",
            ],
        },
    }
]

_SQLITE = {
    "ENGINE": "flameweb.sqlite",
    "NAME": DATA_DIR / "database" / "flameweb.sqlite3",
    "OPTIONS": {
        "init_command": "PRAGMA journal_mode=WAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    },
}
_POSTGRES = environment.address("FLAMEWEB_DATABASE_URL", "postgresql", "postgres").geturl()
DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(_POSTGRES, conn_max_age=600, conn_health_checks=True)
    if _POSTGRES
    else _SQLITE
}
if _POSTGRES:
    _TIMEOUTS = {
        "connect_timeout": 5,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "tcp_user_timeout": 15_000,
    }
    DATABASES["default"]["OPTIONS"] = _TIMEOUTS | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

IMPORT_DIR = os.environ.get("FLAMEWEB_IMPORT_DIR", "")
MEDIA_ROOT = DATA_DIR / "files"
_S3 = environment.address("FLAMEWEB_S3_URL", "s3")
REMOTE_FILES = bool(_S3.hostname)
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "apps.core.fsync.SyncedStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if REMOTE_FILES:
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": _S3.hostname,
            "location": _S3.path.strip("/"),
            "max_memory_size": 2**25,
        },
    }
    # Unless asked to, never look for credentials at a cloud's metadata address.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
# On the same disk as the files, so that a large upload is moved into place and not copied.
INCOMING_DIR = DATA_DIR / "incoming"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static", ("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "accounts:login"
LOGIN_REDIRECT_URL = "dashboard:home"
LOGOUT_REDIRECT_URL = LOGIN_URL
# Browsers share cookies between ports, so Django's own names would clash with other local sites.
SESSION_COOKIE_NAME = "flameweb_session"
CSRF_COOKIE_NAME = "flameweb_csrf"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "apps.accounts.api.BearerAuthentication",
        "apps.accounts.api.BrowserAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["apps.accounts.api.HasRole"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "apps.core.api.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "apps.core.errors.api_exception_handler",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "FlameWeb",
    "DESCRIPTION": "Datasets, jobs, models, results, alarms and tags. Times are in UTC.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"],
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "apps.core.openapi.add_error_responses",
    ],
    "ENUM_NAME_OVERRIDES": {
        "DatasetKindEnum": "apps.datasets.models.DatasetKind",
        "ModelKindEnum": "apps.registry.models.ModelKind",
        "AlarmKindEnum": "apps.monitoring.models.AlarmKind",
        "PictureLabelEnum": "apps.datasets.models.PictureLabel",
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {
        "deepLinking": True,
        "validatorUrl": None,
        "defaultModelsExpandDepth": 0,
    },
}

JOB_TIMEOUT_S = environment.number("FLAMEWEB_JOB_TIMEOUT_S", 30)
"""A running job with no heartbeat for this long is taken to have lost its worker."""
OUT_OF_SERVICE_PERIODS = "flameweb.service_history.out_of_service_periods"
"""Timelines show the service state that monitoring recorded, but `burner` may not import it."""

DECISION_DEADLINE_S = environment.number("FLAMEWEB_DECISION_DEADLINE_S", 10)
WEB_THREADS = 12

OPCUA_URL = environment.address("FLAMEWEB_OPCUA_URL", "opc.tcp").geturl()
OPCUA_HOSTS = environment.names("FLAMEWEB_OPCUA_HOSTS")
OPCUA_CERTIFICATE = os.environ.get("FLAMEWEB_OPCUA_CERTIFICATE", "")
OPCUA_PRIVATE_KEY = os.environ.get("FLAMEWEB_OPCUA_PRIVATE_KEY", "")

_SMTP = environment.address("FLAMEWEB_SMTP_URL", "smtp", "smtp+starttls", "smtps")
EMAIL_HOST = _SMTP.hostname or ""
EMAIL_USE_TLS, EMAIL_USE_SSL = _SMTP.scheme == "smtp+starttls", _SMTP.scheme == "smtps"
EMAIL_PORT = _SMTP.port or (587 if EMAIL_USE_TLS else 465 if EMAIL_USE_SSL else 25)
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_SMTP.username or ""), unquote(_SMTP.password or "")
EMAIL_TIMEOUT = 5
DEFAULT_FROM_EMAIL = os.environ.get("FLAMEWEB_EMAIL_FROM", "flameweb@localhost")

_FOLDER_BROKER = {
    "data_folder_in": str(DATA_DIR / "broker"),
    "data_folder_out": str(DATA_DIR / "broker"),
    "control_folder": str(DATA_DIR / "broker" / ".control"),
    "polling_interval": 0.2,
}
# No acknowledgements, and so no visibility timeout: a lost message is sent again from the database.
# With them, a worker whose one acknowledgement fails as Redis restarts never takes a job again.
_REDIS_BROKER = {
    "ack_emulation": False,
    "socket_connect_timeout": 2,
    "socket_timeout": 5,
    "max_retries": 0,
}
_REDIS = environment.redis_url("FLAMEWEB_BROKER_URL")
CELERY_BROKER_URL = _REDIS or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS = _REDIS_BROKER if _REDIS else _FOLDER_BROKER
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

_LOG_FORMAT = environment.choice("FLAMEWEB_LOG_FORMAT", "text", "json")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": ["levelname", "name", "message", "process"],
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": "time",
        },
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "apps": {"level": "INFO" if _LOG_FORMAT == "json" else "WARNING"},
        "django": {"handlers": [], "level": "ERROR"},
        "uvicorn": {"level": "ERROR"},
        "asyncua": {"level": "ERROR"},
        "huggingface_hub": {"level": "ERROR"},
    },
}
