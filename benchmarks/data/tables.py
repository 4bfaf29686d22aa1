"""Bulk inserts, with the triggers in place. `bulk_create` would take several times as long."""

from collections import defaultdict
from typing import Any

from django.core.management.color import no_style
from django.db import connections, models

BATCH = 20_000
ADAPTED = models.JSONField, models.DateField, models.DecimalField


class Tables:
    """Use it in one transaction, so that a row may name another that comes later."""

    def __init__(self) -> None:
        self.connection = connections["default"]
        self.last_id: dict[type[models.Model], int] = {}
        self.waiting: dict[type[models.Model], list[dict[str, Any]]] = defaultdict(list)

    def next_id(self, model: type[models.Model]) -> int:
        if model not in self.last_id:
            self.last_id[model] = model._base_manager.aggregate(last=models.Max("pk"))["last"] or 0
        return self.last_id[model] + 1

    def add(self, model: type[models.Model], **values: Any) -> int:
        """Returns the row's id. A foreign key is given as an id, under the field's own name."""
        pk = self.last_id[model] = values["id"] = self.next_id(model)
        self.waiting[model].append(values)
        if len(self.waiting[model]) >= BATCH:
            self.flush()
        return pk

    def flush(self) -> None:
        """Tables go in the order of their first rows, so a trigger finds what it looks for."""
        with self.connection.cursor() as cursor:
            for model, rows in self.waiting.items():
                self._insert(cursor, model, rows)
                rows.clear()
            for statement in self.connection.ops.sequence_reset_sql(no_style(), list(self.waiting)):
                cursor.execute(statement)

    def _insert(self, cursor: Any, model: type[models.Model], rows: list[dict[str, Any]]) -> None:
        fields = [each for each in model._meta.concrete_fields if each.name != "recorded_at"]
        values = zip(*(self._column(field, rows) for field in fields), strict=True)
        names = ", ".join(f'"{field.column}"' for field in fields)
        table = f"{model._meta.db_table} ({names})"
        if self.connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
        else:
            places = ", ".join(["%s"] * len(fields))
            cursor.executemany(f"INSERT INTO {table} VALUES ({places})", list(values))

    def _column(self, field: "models.Field[Any, Any]", rows: list[dict[str, Any]]) -> list[Any]:
        only_in_database = field.has_db_default() and not field.has_default()
        default = field.db_default if only_in_database else field.get_default()
        column = [row.get(field.name, default) for row in rows]
        if isinstance(field, ADAPTED):
            return [field.get_db_prep_save(value, self.connection) for value in column]
        return column
