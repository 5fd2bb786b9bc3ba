"""Writes the short `.py` files that give the stubs' names their values."""

from collections.abc import Mapping

from .._layout import EXPORTS, FUNCTIONS, LOADER, TYPES, Package
from .._model import Function, Library
from .._names import join, relative
from . import contracts, keywords
from .literals import string
from .stubs import LOAD, export_names, paragraphs

_BUILTINS = "import builtins as _builtins"


def _to_wrap(named: Mapping[str, Function]) -> dict[str, Function]:
    return {name: item for name, item in named.items() if item.signatures[0].needs_wrapping}


def _import_loader(loader: str, package: Package) -> str:
    home = relative(loader, package.module(LOADER))
    if home.startswith("."):
        folder = home.removesuffix(LOADER)
        return f"from {folder.removesuffix('.') if folder.strip('.') else folder} import {LOADER}"
    # No relative import reaches another top package, but the two may be vendored side by side.
    name = f'".".join([*__name__.split(".")[:-{len(package.parts) + 1}], {string(loader)}])'
    return f"import importlib as _importlib\n{LOADER} = _importlib.import_module({name})"


def functions(package: Package, loader: str, portable: bool) -> str:
    prefix = package.prefix
    regular = all(join(prefix, name) == item.name for name, item in package.functions.items())
    # `init_ffi_api` takes a leading `tvm.` for a package's name and drops it.
    if regular and prefix and not prefix.startswith("tvm."):
        lines = [f"_tvm_ffi.init_ffi_api({string(prefix)}, __name__)"]
    else:
        lines = [
            f"{name} = _tvm_ffi.get_global_func({string(function.name)})"
            for name, function in package.functions.items()
        ]
    adapted = [] if portable else keywords.for_functions(package.functions)
    given = [
        f"{name} = "
        + contracts.wrapping(f"_tvm_ffi.get_global_func({string(function.name)})", function)
        for name, function in _to_wrap(package.functions).items()
    ]
    imports = [_BUILTINS] * bool(given) + [
        "import tvm_ffi as _tvm_ffi",
        _import_loader(loader, package),
    ]
    return paragraphs(imports, lines, adapted, given)


def types(package: Package, loader: str) -> str:
    lines = [f"{name} = {LOADER}.CLASSES[{string(key)}]" for name, key in package.classes.items()]
    return paragraphs([_import_loader(loader, package)], lines)


_EXPORTS = """\
import tvm_ffi as _tvm_ffi
{import_loader}

_EXPORTS = {{
{entries}
}}


def _subclass(base, module):
    members = {{name: staticmethod(module.get_function(key)) for name, key in _EXPORTS.items()}}
{adapted}{given}    return type(base)("{cls}", (base,), {{"__module__": __name__, **members}})


{cls} = _subclass(_tvm_ffi.Module, _ffi_lib.LIBRARIES[{index}])


def load(source=None):
    if source is None:
        cls, module = {cls}, _ffi_lib.LIBRARIES[{index}]
    else:
        module = source if isinstance(source, _tvm_ffi.Module) else _tvm_ffi.load_module(source)
        cls = _subclass({cls}, module)
{typed}"""

_TYPED = """\
    typed = cls.__new__(cls)
    # Passing the module through a container yields a second reference to it.
    first = _tvm_ffi.get_global_func("ffi.ArrayGetItem")
    typed.__init_handle_by_constructor__(first, [module], 0)
    return typed
"""

_SOURCE_EXPORTS = """\
import tvm_ffi as _tvm_ffi

_EXPORTS = {{
{entries}
}}


class {cls}(_tvm_ffi.Module):
    pass


def load(source):
    module = source if isinstance(source, _tvm_ffi.Module) else _tvm_ffi.load_module(source)
    # A build may leave out some exports.
    built = {{name: key for name, key in _EXPORTS.items() if module.implements_function(key)}}
    if not built:
        raise ValueError({complaint})
    members = {{name: staticmethod(module.get_function(key)) for name, key in built.items()}}
{given}    cls = type({cls})("{cls}", ({cls},), {{"__module__": __name__, **members}})
{typed}"""


def _filled(template: str, named: Mapping[str, Function], **fields: object) -> str:
    entries = [f"    {string(name)}: {string(function.name)}," for name, function in named.items()]
    given = [
        f"    members[{string(name)}] = staticmethod("
        f"{contracts.wrapping(f'module.get_function({string(function.name)})', function)})\n"
        for name, function in _to_wrap(named).items()
    ]
    fields |= {"entries": "\n".join(entries), "given": "".join(given), "typed": _TYPED}
    return f"{_BUILTINS}\n" * bool(given) + template.format(**fields)


def source_exports(library: Library, cls: str) -> str:
    complaint = string(f"the module has none of the exports of {library.source}")
    return _filled(_SOURCE_EXPORTS, export_names(library.exports), cls=cls, complaint=complaint)


def exports(package: Package, library: Library, loader: str, index: int, portable: bool) -> str:
    """`index` is the library's place among those that the loader opens."""
    named = export_names(library.exports)
    return _filled(
        _EXPORTS,
        named,
        import_loader=_import_loader(loader, package),
        cls=package.module_class(),
        index=index,
        adapted="" if portable else keywords.for_exports(named.values()),
    )


def init(package: Package) -> str:
    """Re-export everything. A subpackage wins a name, then a class, then a function."""
    taken, imports, listed = set(package.subpackages), [], []
    offers = {
        TYPES: list(package.classes),
        FUNCTIONS: list(package.functions),
        EXPORTS: [package.module_class(), LOAD] if package.library else [],
    }
    for module, offered in offers.items():
        if names := sorted(set(offered) - taken):
            imports += [f"from .{module} import (", *(f"    {name}," for name in names), ")"]
            listed += [f"    # {module}", *(f"    {string(name)}," for name in names)]
            taken.update(names)
    return paragraphs(imports, ["__all__ = [", *listed, "]"] if listed else [])
