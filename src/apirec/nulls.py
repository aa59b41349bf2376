"""Treating null fields as absent, since exports and agents write null for what they omit."""


def without_nulls(fields: object) -> object:
    """The fields of a record or query, less those that are null."""
    if isinstance(fields, dict) and None in fields.values():
        return {name: value for name, value in fields.items() if value is not None}
    return fields
