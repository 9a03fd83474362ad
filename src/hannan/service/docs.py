"""The OpenAPI schema as a page that needs no script and no network."""

import json
from pathlib import Path
from typing import Any

from jinja2 import Environment

_LIMITS = {
    "minimum": "from",
    "exclusiveMinimum": "above",
    "maximum": "to",
    "exclusiveMaximum": "below",
    "maxItems": "items up to",
    "maxProperties": "entries up to",
    "maxLength": "length up to",
}


def docs_page(schema: dict[str, Any]) -> str:
    text = Path(__file__).with_name("docs.html").read_text("utf-8")
    return Environment(autoescape=True).from_string(text).render(api=schema, type_of=_type_of, as_json=json.dumps)


def _type_of(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if choices := [*map(_type_of, schema.get("anyOf", ())), *map(json.dumps, schema.get("enum", ()))]:
        return " | ".join(choices)
    name = schema.get("type", "any")
    if isinstance(inner := schema.get("items", schema.get("additionalProperties")), dict):
        name = f"[{_type_of(inner)}, …]" if name == "array" else f"{{name: {_type_of(inner)}, …}}"
    limits = " ".join(f"{word} {schema[key]:g}" for key, word in _LIMITS.items() if key in schema)
    return f"{name} ({limits})" if limits else str(name)
