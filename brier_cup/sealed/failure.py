"""How the check says where a record is wrong."""

from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


class Failed(Exception):
    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(f"{place}: {cause}")


class blaming:
    """A record is a stranger's input: whatever it makes go wrong is that line's failure.

    A class, since `contextmanager` is several times slower and every fact needs two.
    """

    def __init__(self, place: Place) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, Failed):
            raise Failed(self._place, _cause(error)) from error


def _cause(error: Exception) -> str:
    match error:
        case OSError():
            return f"it cannot be read: {error.strerror}"
        case MemoryError():
            return "there is not enough memory to read it"
        case KeyError():
            return f"it lacks {error}"
        case ValueError():
            return str(error)
    return f"it is malformed ({type(error).__name__}: {error})"
