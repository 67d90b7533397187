"""The base of every typed setting."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from bench.support.errors import unknown


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def as_list(value: Any) -> Any:
    """Let a single value stand for a list of one."""
    if value is None or isinstance(value, list | tuple):
        return value
    return [value]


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
        if isinstance(values, dict):
            for key in values:
                if key not in cls.model_fields:
                    raise unknown("key", key, cls.model_fields)
        return values

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed. The new values are not validated."""
        return self.model_copy(update=changes)


def chosen_by(key: str, package: str, base: type[Spec]) -> BeforeValidator:
    """Settings whose `key` names a module of `package`. They become the subclass of `base` that it defines."""

    def choose(values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        modules = [module.name for module in iter_modules(import_module(package).__path__)]
        name = values.get(key)
        spec_class = _subclass_in(f"{package}.{name}", base) if name in modules else None
        if spec_class is None:
            raise unknown(f"{key}:", name, modules)
        return spec_class.model_validate(values)

    return BeforeValidator(choose)


def _subclass_in(module: str, base: type[Spec]) -> type[Spec] | None:
    """The one that the module defines last, so that neither a base above it nor an imported class counts."""
    for member in reversed(vars(import_module(module)).values()):
        if isinstance(member, type) and issubclass(member, base) and member.__module__ == module:
            return member
    return None
