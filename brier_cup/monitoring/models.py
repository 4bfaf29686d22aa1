from django.db import models


class Pulse(models.Model):
    """When the scheduler, or a queue's worker, last showed that it was alive."""

    part = models.CharField(max_length=40, unique=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.part


class Sighting(models.Model):
    """When the feed last showed a match in play. It changes with every poll."""

    fixture = models.OneToOneField("fixtures_app.Fixture", models.CASCADE, related_name="+")
    at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.fixture)


class Waiting(models.Model):
    """A piece of work that is due, and since when it has been seen to be."""

    kind = models.CharField(max_length=40)
    key = models.CharField(max_length=100)
    since = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "key"], name="waiting_once")]

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"


class Alert(models.Model):
    """A message for the webhook. It stays after it is sent, so that it is not raised again."""

    key = models.CharField(max_length=300, unique=True)
    text = models.TextField()
    raised_at = models.DateTimeField()
    sent_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.key
