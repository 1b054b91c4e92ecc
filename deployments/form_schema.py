"""Let a deployment's schema allow what people type into the form, such as `1,6`. The request reads every such form."""

import re

from ..runtime.request_parsing import Schema, with_choices

# These keep SQL, paths and URLs out of Prefect's database, as the fields' own patterns do.
NAMES = {"type": "string", "title": "Text", "pattern": r"^[\w.,\s-]*$", "maxLength": 2000}
ITEM = NAMES | {"pattern": r"^\w[\w.-]*(, ?[\w.-]+)*$"}
PAIRS = {"type": "string", "title": "Text", "pattern": r'^[\w.,=:"{}\s-]*$', "maxLength": 2000}
VALUES = [{"type": "string", "pattern": r"^[\w., -]{1,200}$"}, {"type": "number"}, {"type": "boolean"}]
OPEN_AS_TEXT = ("queries", "skip", "settings")
BESIDE_THE_FORMS = ("title", "description", "default", "position")


def as_people_type(schema: Schema) -> Schema:
    """It goes by the fields' names, which mean the same in every request."""
    definitions = {
        name: model | {"properties": _fields(model)}
        for name, model in schema["definitions"].items()
        if "properties" in model
    }
    parameters = {name: _without_empty_defaults(rules) for name, rules in schema["properties"].items()}
    return schema | {"definitions": schema["definitions"] | definitions, "properties": parameters}


def _fields(model: Schema) -> Schema:
    """The required ones first."""
    fields = with_choices(model)["properties"]
    in_order = sorted(fields, key=lambda field: field not in model.get("required", ()))
    return {field: _widened(field, fields[field]) | {"position": at} for at, field in enumerate(in_order)}


def _without_empty_defaults(rules: Schema) -> Schema:
    """The form opens each field on the type of its default, and these should open as text."""
    if not isinstance(default := rules.get("default"), dict):
        return rules
    return rules | {"default": {field: value for field, value in default.items() if field not in OPEN_AS_TEXT}}


def _widened(field: str, rules: Schema) -> Schema:
    own = {key: value for key, value in rules.items() if key not in BESIDE_THE_FORMS}
    beside = {key: value for key, value in rules.items() if key in BESIDE_THE_FORMS}
    if field in OPEN_AS_TEXT:
        beside.pop("default", None)
    match field:
        case "platform" if "enum" not in own:  # it may be left out
            forms = [NAMES | {"pattern": r"^[\w.,=@: -]*$", "maxLength": 400}, {"type": "null"}]
        case "platform":
            names = "|".join(re.sub(r"[^\w-]", lambda found: re.escape(found[0]), name) for name in own["enum"])
            pattern = rf"^({names})(@[\w.]+)?(:[\w.,= -]*)?$"
            in_full = {"type": "string", "title": "NAME@VERSION:KEY=VALUE", "pattern": pattern, "maxLength": 400}
            forms = [own | {"title": "Name"}, in_full]
        case "platforms":
            forms = [NAMES | {"pattern": r"^[\w.,=@:\s-]*$"}, own | {"title": "List"}]
        case "queries" | "skip":
            forms = [NAMES, own | {"title": "List", "items": {"anyOf": [ITEM, {"type": "integer"}]}}]
        case "concurrency" | "known" | "only" if own["type"] == "array":
            forms = [own | {"title": "List"}, NAMES]
        case "settings":
            forms = [PAIRS, own | {"title": "Object", "additionalProperties": {"anyOf": VALUES}}]
        case _:
            return rules
    return beside | {"anyOf": forms}
