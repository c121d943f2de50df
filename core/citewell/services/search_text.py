"""What the search adapters share: queries of a length that services take, and fields of their replies."""

from citewell.errors import ServiceError

_LONGEST_QUERY = 399


def trimmed(query: str) -> str:
    query = " ".join(query.split())
    if not query:
        raise ServiceError("A search needs at least one word.")
    if len(query) <= _LONGEST_QUERY:
        return query
    last_space = query.rfind(" ", _LONGEST_QUERY // 2, _LONGEST_QUERY + 1)
    return query[: last_space if last_space > 0 else _LONGEST_QUERY]


def field_of(row: object, name: str) -> object:
    return row.get(name) if isinstance(row, dict) else None


def text_of(row: object, name: str) -> str:
    value = field_of(row, name)
    # JSON can carry half of a surrogate pair, which could not be stored.
    return value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""
