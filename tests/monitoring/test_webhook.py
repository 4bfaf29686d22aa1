from django.utils import timezone

from brier_cup.demo.loopback import LoopbackServer, Response
from brier_cup.monitoring import webhook


def test_discord_takes_an_alert_and_finds_nothing_live_in_it(settings):
    received = []

    def discord(request):
        received.append(request.json)
        return Response(b"", 204 if 0 < len(request.json.get("content", "")) <= 2000 else 400)

    with LoopbackServer(discord) as server:
        settings.ALERT_WEBHOOK_URL = server.url
        for text in ("A & B <@1> **[x](y)**", "@*" * 2000):
            webhook.post("score_conflict:1", text, timezone.now())
    first = received[0]
    assert first["content"] == "Brier Cup: A & B \\<@\u200b1> \\*\\*\\[x]\u200b(y)\\*\\*"
    assert first["text"] == "Brier Cup: A &amp; B &lt;@\u200b1&gt; **[x]\u200b(y)**"
    assert first["allowed_mentions"] == {"parse": []}
