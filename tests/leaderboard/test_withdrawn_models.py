from brier_cup.forecasts import mending, roster
from tests.support import cup


def test_a_labs_page_leaves_out_a_withdrawn_model(db, client):
    page = f"/labs/{cup.model().lab.name}/"
    roster.substitute("acme/one", "acme/tpyo")
    assert "/models/acme/tpyo/" in client.get(page).text
    mending.withdraw("acme/tpyo")
    shown = client.get(page).context
    assert [row["entrant"] for row in shown["lab_mates"] + shown["bankrolls"]] == ["acme/one"] * 2
    assert client.get("/models/acme/tpyo/").status_code == 200
