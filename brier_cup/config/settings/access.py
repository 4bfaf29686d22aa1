"""Settings for signing in, and for HTTPS."""

from datetime import timedelta

from django.core.exceptions import ImproperlyConfigured

from brier_cup.config import environment

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
_VALIDATION = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATION}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_VALIDATION}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_VALIDATION}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATION}.NumericPasswordValidator"},
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

# By name alone, a stranger could lock the operator out. By address alone, one person behind a
# shared address could lock out everyone.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "brier_cup.backoffice.addresses.client_address"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_LOCKOUT_TEMPLATE = "backoffice/locked_out.html"
AXES_ENABLE_ADMIN = False  # backoffice has its own pages for these

# With no proxy in front, the forwarding headers are whatever the visitor chose to send.
PROXY_COUNT = int(environment.number("PROXY_COUNT", "0"))
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PROXY_COUNT else None
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PROXY_COUNT > 0
CSRF_TRUSTED_ORIGINS = [each.rstrip("/") for each in environment.words("CSRF_TRUSTED_ORIGINS")]

SECURE_SSL_REDIRECT = environment.flag("HTTPS_ONLY")
if SECURE_SSL_REDIRECT and not PROXY_COUNT:
    raise ImproperlyConfigured("HTTPS_ONLY needs PROXY_COUNT, since a proxy provides the HTTPS.")
SECURE_REDIRECT_EXEMPT = [r"^api/(health|ready)/?$"]  # probes come from behind the proxy
SECURE_HSTS_SECONDS = 365 * 86_400 if SECURE_SSL_REDIRECT else 0
# Apart from the rest, because it binds other sites under the same name, and is slow to undo.
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = environment.flag("HSTS_PRELOAD")
