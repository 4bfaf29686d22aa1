"""Small files in ForecastBench's forms, with its quirks."""

import json

from tests.support.helpers import run

DUE = "2025-03-02"


def market(id="m", *, source="metaculus", price="0.8", closes="2025-04-01", **more):
    return {
        "id": id,
        "source": source,
        "question": f"Will {id} happen?",
        "resolution_criteria": "As at https://example.org.",
        "background": "N/A",
        "market_info_close_datetime": f"{closes}T05:00:00+00:00",
        "market_info_resolution_criteria": "Yes if it does.",
        "url": "https://example.org",
        "freeze_datetime": "2025-02-20T00:00:00+00:00",
        "freeze_datetime_value": price,
        "resolution_dates": "N/A",
    } | more


def series(id="s", dates=("2025-03-09", "2025-04-01")):
    return market(id, source="fred", price="0.25") | {
        "question": "Higher on {resolution_date} than on {forecast_due_date}?\n\nIn {percent}.",
        "market_info_close_datetime": "N/A",
        "freeze_datetime_value_explanation": "The rate.",
        "resolution_dates": list(dates),
    }


def resolved(id="m", to=1.0, *, source="metaculus", on="2025-03-09", resolved=True):
    about = {"id": id, "source": source, "direction": None, "resolution_date": on}
    return about | {"resolved_to": to, "resolved": resolved}


def written(on):
    """The row of a market that is still open, which dates its file."""
    return resolved("open", 0.4, on=on, resolved=False)


def content(due=DUE, **keys):
    return json.dumps({"forecast_due_date": due, "question_set": f"{due}-llm.json"} | keys).encode()


def write(folder, due=DUE, **keys):
    path = folder / f"{due}-{next(iter(keys))}.json"
    path.write_bytes(content(due, **keys))
    return path


def import_set(folder, *options, due=DUE, **lists):
    files = [write(folder, due, **{kind: listed}) for kind, listed in lists.items()]
    return run("import_questions", "fb", "--forecastbench", *files, *options)
