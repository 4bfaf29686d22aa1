import json
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.exceptions import APIException, ParseError
from rest_framework.parsers import BaseParser

LARGEST_BODY = 64 * 1024


class TooLarge(APIException):
    status_code = 413
    default_code = "too_large"


class SmallJson(BaseParser):
    """One JSON object, of a bounded size."""

    media_type = "application/json"
    largest = LARGEST_BODY
    decoding: Mapping[str, Any] = {}

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        body = stream.read(self.largest + 1)
        if len(body) > self.largest:
            raise TooLarge(f"The body is over the limit of {self.largest:,} bytes.")
        try:
            parsed = json.loads(body, **self.decoding)
        except (ValueError, RecursionError) as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None
        return self.as_object(parsed)

    def as_object(self, parsed: Any) -> dict[str, Any]:
        if not isinstance(parsed, dict):
            raise ParseError("The body must be a JSON object.")
        return parsed
