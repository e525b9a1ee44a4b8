"""Checks a caller's JSON Schema, and data against it, with no network and no runaway pattern."""

import copy
from collections.abc import Iterator
from typing import Any

import regex  # type: ignore[import-untyped]
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from browserfetch.errors import InvalidOption

PATTERN_SECONDS = 0.2


def _pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_SECONDS):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _prepare(resource: Resource[Any], resolver: Any) -> None:
    if not isinstance(schema := resource.contents, dict):
        return
    # With this key, jsonschema would go back to its own validator, and to patterns with no limit.
    schema.pop("$schema", None)
    if "patternProperties" in schema:
        raise InvalidOption(
            "output_schema: patternProperties is not supported. "
            "Use additionalProperties, with a pattern under propertyNames."
        )
    for keyword in schema.keys() & {"$ref", "$dynamicRef"}:
        resolver.lookup(schema[keyword])
    for each in resource.subresources():
        _prepare(each, resolver.in_subresource(each))


class Schema:
    def __init__(self, schema: dict[str, Any]) -> None:
        registry: Registry[Any] = Registry()
        try:
            schema = copy.deepcopy(schema)
            Draft202012Validator.check_schema({"$schema": schema.get("$schema", "")})
            draft = validators.validator_for(schema, default=Draft202012Validator)
            draft.check_schema(schema)
            resource = Resource.from_contents(schema, default_specification=DRAFT202012)
            _prepare(resource, registry.resolver_with_root(resource))
        except SchemaError as error:
            where = error.json_path
            raise InvalidOption(f"output_schema is invalid at {where}: {error.message}") from None
        except Unresolvable as error:
            raise InvalidOption(
                f"output_schema refers to {error.ref!r}, which it does not hold. "
                "Nothing is downloaded: put the definition under $defs."
            ) from None
        except RecursionError:
            raise InvalidOption("output_schema is nested too deeply.") from None
        bounded = validators.extend(draft, {"pattern": _pattern})  # type: ignore[no-untyped-call]
        self._validator = bounded(schema, registry=registry)

    def complaint(self, data: Any) -> str | None:
        try:
            error = best_match(self._validator.iter_errors(data))
        except (RecursionError, Unresolvable):
            raise InvalidOption("output_schema has a $ref that leads to no definition.") from None
        except (TimeoutError, regex.error):
            raise InvalidOption("A pattern in output_schema is too slow. Simplify it.") from None
        return f"At {error.json_path}: {error.message[:500]}" if error else None
