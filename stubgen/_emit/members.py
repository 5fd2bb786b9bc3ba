"""Names the members of a class, and writes its body."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from .. import _names
from .._model import ANY, NONE, Field, Function, Hint, ObjectType, Registry
from .._summary import Summary
from .annotations import with_paths
from .signatures import SignatureWriter, ignoring

_OBJECT_MEMBERS = frozenset({"same_as", "is_", "id_", "_move"})
_ENUM_MEMBERS = _OBJECT_MEMBERS | {"get", "all_entries", "attr_dict", "def_attr", "value", "mro"}
_CLASS_MACHINERY = frozenset(
    f"__{name}__"
    for name in (
        *("abstractmethods", "annotations", "class", "class_getitem", "debug", "dict", "doc"),
        *("init", "init_subclass", "match_args", "module", "name", "new", "qualname", "slots"),
        "weakref",
    )
)
_EQUALITY = ("__eq__", "__ne__")
# C++ lets a class redeclare an ancestor's member with any other type.
_REDECLARED = ("override", "misc")


class Members(NamedTuple):
    """What a class declares, by Python name."""

    fields: dict[str, Field]
    methods: dict[str, Function]
    constants: dict[str, str]
    inherited: frozenset[str]
    is_hashable: bool = True

    def names(self) -> list[str]:
        return [*self.fields, *self.methods, *self.constants]

    def renamed(self) -> dict[str, str]:
        """Map each Python name that differs from the registry's to that."""
        original = {name: field.name for name, field in self.fields.items()}
        original |= {name: method.name for name, method in self.methods.items()}
        return {new: old for new, old in {**original, **self.constants}.items() if new != old}

    def without(self, names: Container[str]) -> "Members":
        return Members(
            {name: item for name, item in self.fields.items() if name not in names},
            {name: item for name, item in self.methods.items() if name not in names},
            {name: item for name, item in self.constants.items() if name not in names},
            self.inherited,
            self.is_hashable or "__eq__" in names or "__hash__" in names,
        )


def members_of(registry: Registry, type_: ObjectType, summary: Summary) -> Members:
    fields = {field.name: field for field in type_.fields}
    methods: dict[str, Function] = {}
    for method in type_.methods:
        if method.name in fields or method.name in methods or method.name in _CLASS_MACHINERY:
            summary.note("left out, as the class uses the name", f"{type_.key}.{method.name}")
        else:
            methods[method.name] = _for_any_operand(method) if method.name in _EQUALITY else method
    inherited = _OBJECT_MEMBERS | _member_names(registry.lineage(type_.parent))

    def fits(name: str) -> bool:
        special = name in methods and _names.is_dunder(name) and _names.is_identifier(name)
        return special or _names.fits_class(name)

    names = _names.assign([*fields, *methods], fits)
    taken = {*names.values(), *inherited, *_ENUM_MEMBERS}
    constants = _names.assign(
        type_.enum_members, lambda name: _names.fits_class(name) and name not in taken
    )
    return Members(
        {names[name]: field for name, field in fields.items()},
        {names[name]: method for name, method in methods.items()},
        {new: old for old, new in constants.items()},
        inherited,
        "__hash__" in methods or "__eq__" not in methods,
    )


def _for_any_operand(method: Function) -> Function:
    """An operand of another type is not refused, but unequal."""
    first = method.signatures[0]
    operands = tuple(item._replace(schema=ANY) for item in first.parameters)
    return method._replace(signatures=(first._replace(parameters=operands),), docs=())


def _member_names(types: Iterable[ObjectType]) -> frozenset[str]:
    names = [name for type_ in types for name in type_.member_names()]
    return frozenset([*names, *_names.assign(names, _names.fits_class).values()])


def enum_comment(portable: bool) -> str:
    """The peer tells checkers that its `Enum` is the standard one, whose members look otherwise."""
    return ignoring(("misc",) if portable else ())


def constants(writer: SignatureWriter, members: Members, cls: Hint) -> list[str]:
    hint = Hint("typing", "ClassVar", (cls,))
    return [f"{name}: {writer.scope.text(hint)}" for name in members.constants]


def constructor(
    writer: SignatureWriter, type_: ObjectType, name: str = "__init__", ignore: tuple[str, ...] = ()
) -> list[str]:
    """Declare the constructor. Without one, nothing may be passed, nor the parent's inherited."""
    if not type_.constructors:
        never = writer.scope.name("typing", "NoReturn")
        return writer.definition(name, ["self", f"no_constructor: {never}", "/"], "None", "")
    signatures = tuple(signature._replace(result=NONE) for signature in type_.constructors)
    function = Function(f"{type_.key}.__init__", signatures)
    return writer.function(name, function, member=True, ignore=ignore)


def declarations(
    writer: SignatureWriter, key: str, members: Members, ignore: tuple[str, ...] = ()
) -> list[str]:
    """Declare the fields and methods."""

    def codes(name: str) -> tuple[str, ...]:
        return _REDECLARED if name in members.inherited or _names.is_dunder(name) else ()

    lines = []
    for name, field in members.fields.items():
        lines += _property(writer, name, field, codes(name))
    for name, method in members.methods.items():
        qualified = method._replace(name=f"{key}.{method.name}")
        lines += writer.function(name, qualified, member=True, ignore=codes(name) + ignore)
    if not (members.is_hashable or writer.portable):
        none = writer.scope.text(Hint("typing", "ClassVar", (Hint("", "None"),)))
        lines.append(f"__hash__: {none}{ignoring(('assignment',))}")
    return lines


def _property(
    writer: SignatureWriter, name: str, field: Field, ignore: tuple[str, ...]
) -> list[str]:
    scope, annotator = writer.scope, writer.annotator
    result = scope.text(annotator.returned(field.schema))
    lines = ["@" + scope.name("builtins", "property") + ignoring(ignore)]
    lines += writer.definition(name, ["self"], result, field.doc, ignore)
    if field.writable:
        value = f"value: {scope.text(annotator.accepted(with_paths(field.schema)))}"
        lines.append(f"@{name}.setter{ignoring(ignore)}")
        lines += writer.definition(name, ["self", value], "None", "", ignore)
    return lines
