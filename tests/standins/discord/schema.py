"""Checks request bodies against Discord's own OpenAPI file, when it is beside the checkout."""

import json
from functools import cache

from tests.shared_data import SHARED_DATA

SPEC = SHARED_DATA / "discord-openapi.json"


@cache
def _spec():
    return json.loads(SPEC.read_bytes())


def _named(reference):
    return _spec()["components"]["schemas"][reference.rpartition("/")[2]]


def _may_match(branch, instance):
    if "$ref" in branch:
        branch = _named(branch["$ref"])
    if "const" in branch:
        return branch["const"] == instance
    tags = branch.get("properties", {}).get("type", {}).get("enum")
    return not (tags and isinstance(instance, dict)) or instance.get("type", tags[0]) in tags


def _reference(validator, reference, instance, _):
    # The file wants every id as a string, but Discord's docs number the uploads 0, 1, 2.
    if not (reference.endswith("/SnowflakeType") and instance in range(10)):
        yield from validator.descend(instance, _named(reference))


def _union(validator, branches, instance, _):
    """Tries only the branches with the instance's tag: quicker, and it names the real fault."""
    faults = []
    for branch in [b for b in branches if _may_match(b, instance)] or branches[:1]:
        found = list(validator.descend(instance, branch))
        if not found:
            return
        faults = found
    yield from faults


@cache
def _validator(method, path):
    from jsonschema import Draft202012Validator, validators

    keywords = {"$ref": _reference, "oneOf": _union, "anyOf": _union}
    body = _spec()["paths"][path][method.lower()]["requestBody"]
    schema = body["content"]["application/json"]["schema"]
    return validators.extend(Draft202012Validator, keywords)(schema)


def schema_faults(method, path, body):
    if not SPEC.exists():
        return []
    errors = _validator(method, path).iter_errors(body)
    return [f"{error.json_path}: {error.message[-200:]}" for error in errors]
