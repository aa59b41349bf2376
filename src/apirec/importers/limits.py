"""How much one file may ask of the importer. Past a limit the file counts as broken."""

MAX_FILE_BYTES = 100 * 2**20
MAX_UNZIPPED_BYTES = 500 * 2**20
MAX_CELLS = 20_000_000
MAX_VALUES = 10_000_000
"""Lists, objects and their items in one JSON or YAML file, with every alias written out."""
MAX_ALIASED_CHARACTERS = 100_000_000
MAX_NESTING = 200
MAX_REFERENCE_CHAIN = 50
MAX_SPEC_PARTS = 500_000
"""Paths, operations, parameters and the like in one spec, with every `$ref` written out."""
MAX_SCHEMA_CHARACTERS = 2_000_000
"""In one GraphQL or proto definition."""

# Longer texts are cut rather than refused.
MAX_DESCRIPTION = 4000
MAX_LINE = 300
