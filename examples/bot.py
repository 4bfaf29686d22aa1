"""A whole bot. Run it as: BRIER_TOKEN=... python3 bot.py [http://127.0.0.1:8000]"""

import json
import os
import sys
from urllib.request import Request, urlopen

SITE = sys.argv[1].rstrip("/") if sys.argv[1:] else "http://127.0.0.1:8000"
AUTH = {"Authorization": f"Bearer {os.environ['BRIER_TOKEN']}", "Content-Type": "application/json"}


def call(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(url, data, AUTH), timeout=60) as response:
        return json.load(response)


def forecast(question):  # Your idea goes here. This one backs favourites harder than the line does.
    line = question["line"]["probabilities"] if question["line"] else {}
    weights = {outcome: line.get(outcome, 1) ** 1.1 for outcome in question["outcomes"]}
    return {outcome: weight / sum(weights.values()) for outcome, weight in weights.items()}


page = {"next": f"{SITE}/api/questions?page_size=200"}
while page["next"]:
    page = call(page["next"])
    batch = [{"question": each["id"], "probabilities": forecast(each)} for each in page["results"]]
    for result in call(f"{SITE}/api/forecasts", batch)["results"]:
        print(result["question"], result["error"] or result["receipt"]["hash"])
