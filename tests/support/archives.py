"""The files that an archive is imported from."""

from datetime import date, timedelta

from tests.support.helpers import run

HEADERS = {
    "results": "kickoff,home,away,stage,home_goals_90,away_goals_90,"
    "home_goals_aet,away_goals_aet,home_pens,away_pens,advanced",
    "odds": "kickoff,home,away,source,odds_home,odds_draw,odds_away,observed_at",
    "forecasts": "kickoff,home,away,entrant,lab,market,p_home,p_draw,p_away,created_at",
    "aliases": "alias,team",
}
KICKOFF, EVE = "2025-03-14T19:00:00Z", "2025-03-13T12:00:00Z"


def result(score="2,1", rest=",,,,", *, sides="Avalon,Brigadoon", kickoff=KICKOFF):
    return f"{kickoff},{sides},Group A,{score},{rest}"


def line(odds="2.5,3.2,3", *, sides="Avalon,Brigadoon", kickoff=KICKOFF, at=EVE):
    return f"{kickoff},{sides},Bookie,{odds},{at}"


def forecast(
    p="regulation,0.5,0.3,0.2",
    *,
    who="Owl,Aviary",
    sides="Avalon,Brigadoon",
    kickoff=KICKOFF,
    at=EVE,
):
    return f"{kickoff},{sides},{who},{p},{at}"


def file_options(folder, **files):
    options = []
    for kind, lines in files.items():
        path = folder / f"{kind}.csv"
        path.write_text("\n".join([HEADERS[kind], *lines]), encoding="utf-8")
        options += [f"--{kind}", path]
    return options


def import_season(folder, n, **entrants):
    """A home win a day from 1 January 2025, and each entrant's one opinion of them all."""
    days = [date(2025, 1, 1) + timedelta(days=day) for day in range(n)]
    at = [{"kickoff": f"{day}T15:00:00Z", "sides": f"H{day:%j},A{day:%j}"} for day in days]
    files = {"results": [result(**each) for each in at]}
    files["odds"] = [line(**each, at="2024-12-01T00:00:00Z") for each in at]
    if entrants:
        files["forecasts"] = [
            forecast(f"regulation,{said}", who=f"{name},{name}", at="2024-12-02T00:00Z", **each)
            for name, said in entrants.items()
            for each in at
        ]
    run("import_archive", "cup", *file_options(folder, **files))
