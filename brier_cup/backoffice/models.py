from django.db import models


class SentForm(models.Model):
    """A form that took effect, and what it was answered. None of its fields is kept."""

    key = models.CharField(max_length=64, unique=True)
    salt = models.CharField(max_length=32)
    sent_at = models.DateTimeField(auto_now_add=True, db_index=True)
    location = models.TextField(blank=True, help_text="Where it led. Empty if it showed a secret.")
    messages = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.key
