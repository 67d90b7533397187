"""The base of every typed setting."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from bench.support.errors import unknown


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _may_be_null(annotation: Any) -> bool:
    return annotation is Any or type(None) in get_args(annotation)


def as_list(value: Any) -> Any:
    """Let a single value stand for a list of one."""
    return value if value is None or isinstance(value, list | tuple) else [value]


Whole = Annotated[int, BeforeValidator(_no_boolean)]
Count = Annotated[Whole, Field(ge=1)]
CountOrZero = Annotated[Whole, Field(ge=0)]
Seed = Annotated[Whole, Field(ge=0, lt=2**31)]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_no_boolean)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(gt=0, lt=1)]
Names = Annotated[tuple[str, ...], BeforeValidator(as_list), Field(min_length=1)]


class Spec(BaseModel):
    """Frozen settings. An unknown key is an error that names the nearest known one."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        arbitrary_types_allowed=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        if not isinstance(values, dict):
            return values
        # A key that may be null is so once ~key has deleted it.
        fields = cls.model_fields.items()
        return {name: None for name, own in fields if own.is_required() and _may_be_null(own.annotation)} | values

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def chosen_by(key: str, package: str, base: type[Spec]) -> BeforeValidator:
    """Settings whose `key` names a module of `package`. They become the subclass of `base` that it defines."""

    def choose(values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        modules = [module.name for module in iter_modules(import_module(package).__path__)]
        name = values.get(key)
        defined = vars(import_module(f"{package}.{name}")).values() if name in modules else ()
        for own in defined:
            if isinstance(own, type) and issubclass(own, base) and own.__module__ == f"{package}.{name}":
                return own.model_validate(values)
        raise unknown(f"{key}:", name, modules)

    return BeforeValidator(choose)
