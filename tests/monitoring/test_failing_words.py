"""What an alert says of a model that keeps failing."""

import pytest

from brier_cup.forecasts.models import Entrant
from brier_cup.monitoring.failing import Failing


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (
            "HTTP 404: <html><body><h1>Not&nbsp;Found</h1><hr>nginx<a hr",
            "HTTP 404: Not Found nginx",
        ),
        ("HTTP 404: <!DOCTYPE html><style>p { color: red", "HTTP 404"),
        ("HTTP 400: <model> needs 0 < top_p", "HTTP 400: <model> needs 0 < top_p"),
    ],
)
def test_an_error_page_is_told_in_its_words(stored, shown):
    failing = Failing(Entrant(slug="owl"), 1, stored, stalled=True)
    assert failing.text.endswith(f"Its last call failed: {shown}.")
    assert '"Ask again"' in failing.cure
