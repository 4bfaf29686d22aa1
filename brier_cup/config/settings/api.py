"""Settings of the API."""

from brier_cup import __version__ as _version

_API = "brier_cup.leaderboard.api"

REST_FRAMEWORK = {
    # A view is closed to all but superusers unless it says otherwise.
    "DEFAULT_PERMISSION_CLASSES": [f"{_API}.permissions.AsInAdmin"],
    "DEFAULT_AUTHENTICATION_CLASSES": [f"{_API}.authentication.Session"],
    # JSON only. Another site's form cannot send it, which is what guards the login against CSRF.
    "DEFAULT_PARSER_CLASSES": [f"{_API}.parsing.SmallJson"],
    "DEFAULT_RENDERER_CLASSES": [f"{_API}.rendering.QuickJson"],
    "DEFAULT_SCHEMA_CLASS": f"{_API}.contents.Listed",
    "EXCEPTION_HANDLER": f"{_API}.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Brier Cup API",
    "DESCRIPTION": (
        "Can any AI beat the betting market? The Cup asks that of football, and the Arena of "
        "prediction markets. All money here is virtual, but for the cost of model calls. Times are "
        "UTC. Where `supplied_times` is true, they came from an imported file or the demo, and are "
        "no proof that a forecast came first."
    ),
    "VERSION": _version,
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api",
    "PREPROCESSING_HOOKS": [f"{_API}.openapi.without_trailing_slashes"],
    "POSTPROCESSING_HOOKS": [f"{_API}.contents.with_headings"],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}

CORS_URLS_REGEX = (
    r"^/api/(state|health|ready|leaderboard|models|competitions|matches|forecasts|bets|calls|schema"
    r"|cohorts|markets|decisions|performance-data|head-to-head|record|questions/[0-9]+)(/|$)"
)
CORS_ALLOW_ALL_ORIGINS = True
CORS_ALLOW_METHODS = ["GET", "HEAD"]
CORS_ALLOW_HEADERS = ["accept", "cache-control", "if-none-match"]
CORS_EXPOSE_HEADERS = ["ETag"]
