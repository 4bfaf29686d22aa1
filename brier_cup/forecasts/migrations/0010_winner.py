from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fixtures_app", "0008_winner"),
        ("forecasts", "0009_mending"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="forecast",
            name="forecast_prices_its_market",
        ),
        migrations.RemoveConstraint(
            model_name="inplayforecast",
            name="in_play_prices_its_market",
        ),
        migrations.AlterField(
            model_name="forecast",
            name="market",
            field=models.CharField(
                choices=[
                    ("regulation", "Result after 90 minutes"),
                    ("advance", "Who goes through"),
                    ("binary", "One of 2"),
                    ("one_of_3", "One of 3"),
                    ("one_of_4", "One of 4"),
                    ("one_of_5", "One of 5"),
                    ("one_of_6", "One of 6"),
                    ("one_of_7", "One of 7"),
                    ("one_of_8", "One of 8"),
                    ("winner", "Who wins"),
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="inplayforecast",
            name="market",
            field=models.CharField(
                choices=[
                    ("regulation", "Result after 90 minutes"),
                    ("advance", "Who goes through"),
                    ("binary", "One of 2"),
                    ("one_of_3", "One of 3"),
                    ("one_of_4", "One of 4"),
                    ("one_of_5", "One of 5"),
                    ("one_of_6", "One of 6"),
                    ("one_of_7", "One of 7"),
                    ("one_of_8", "One of 8"),
                    ("winner", "Who wins"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddConstraint(
            model_name="forecast",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("probabilities__has_keys", ["home", "away"]),
                        models.Q(
                            models.Q(("market", "regulation"), ("probabilities__has_key", "draw")),
                            models.Q(
                                ("market", "advance"),
                                models.Q(("probabilities__has_key", "draw"), _negated=True),
                            ),
                            models.Q(
                                ("market", "winner"),
                                models.Q(("probabilities__has_key", "draw"), _negated=True),
                            ),
                            _connector="OR",
                        ),
                    ),
                    models.Q(
                        ("market", "binary"), ("probabilities__has_keys", ["first", "second"])
                    ),
                    models.Q(
                        ("market", "one_of_3"),
                        ("probabilities__has_keys", ["first", "second", "third"]),
                    ),
                    models.Q(
                        ("market", "one_of_4"),
                        ("probabilities__has_keys", ["first", "second", "third", "fourth"]),
                    ),
                    models.Q(
                        ("market", "one_of_5"),
                        (
                            "probabilities__has_keys",
                            ["first", "second", "third", "fourth", "fifth"],
                        ),
                    ),
                    models.Q(
                        ("market", "one_of_6"),
                        (
                            "probabilities__has_keys",
                            ["first", "second", "third", "fourth", "fifth", "sixth"],
                        ),
                    ),
                    models.Q(
                        ("market", "one_of_7"),
                        (
                            "probabilities__has_keys",
                            ["first", "second", "third", "fourth", "fifth", "sixth", "seventh"],
                        ),
                    ),
                    models.Q(
                        ("market", "one_of_8"),
                        (
                            "probabilities__has_keys",
                            [
                                "first",
                                "second",
                                "third",
                                "fourth",
                                "fifth",
                                "sixth",
                                "seventh",
                                "eighth",
                            ],
                        ),
                    ),
                    _connector="OR",
                ),
                name="forecast_prices_its_market",
            ),
        ),
        migrations.AddConstraint(
            model_name="inplayforecast",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("probabilities__has_keys", ["home", "away"]),
                        models.Q(
                            models.Q(("market", "regulation"), ("probabilities__has_key", "draw")),
                            models.Q(
                                ("market", "advance"),
                                models.Q(("probabilities__has_key", "draw"), _negated=True),
                            ),
                            models.Q(
                                ("market", "winner"),
                                models.Q(("probabilities__has_key", "draw"), _negated=True),
                            ),
                            _connector="OR",
                        ),
                    ),
                    models.Q(
                        ("market", "binary"), ("probabilities__has_keys", ["first", "second"])
                    ),
                    models.Q(
                        ("market", "one_of_3"),
                        ("probabilities__has_keys", ["first", "second", "third"]),
                    ),
                    models.Q(
                        ("market", "one_of_4"),
                        ("probabilities__has_keys", ["first", "second", "third", "fourth"]),
                    ),
                    models.Q(
                        ("market", "one_of_5"),
                        (
                            "probabilities__has_keys",
                            ["first", "second", "third", "fourth", "fifth"],
                        ),
                    ),
                    models.Q(
                        ("market", "one_of_6"),
                        (
                            "probabilities__has_keys",
                            ["first", "second", "third", "fourth", "fifth", "sixth"],
                        ),
                    ),
                    models.Q(
                        ("market", "one_of_7"),
                        (
                            "probabilities__has_keys",
                            ["first", "second", "third", "fourth", "fifth", "sixth", "seventh"],
                        ),
                    ),
                    models.Q(
                        ("market", "one_of_8"),
                        (
                            "probabilities__has_keys",
                            [
                                "first",
                                "second",
                                "third",
                                "fourth",
                                "fifth",
                                "sixth",
                                "seventh",
                                "eighth",
                            ],
                        ),
                    ),
                    _connector="OR",
                ),
                name="in_play_prices_its_market",
            ),
        ),
    ]
