"""A model as OpenRouter's catalogue lists it."""

from datetime import UTC, datetime


def listed(*slugs, **fields):
    """Oldest first."""
    start = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
    return [
        {"id": slug, "name": f"Acme: {slug.upper()}", "created": start + n * 86400, **fields}
        for n, slug in enumerate(slugs)
    ]
