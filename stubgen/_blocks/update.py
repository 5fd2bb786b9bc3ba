"""Works out what the files with blocks should hold."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from .. import _header, _names
from .._emit import portable
from .._emit.annotations import TYPING, Annotator
from .._emit.classes import ClassIndex
from .._errors import StubError
from .._files import Difference, Extent, Output, Plan, differences
from .._layout import ALIASES
from .._model import Hint, Registry
from .._summary import Summary
from .bodies import Filler, Style, python_path
from .directives import WORD
from .scaffold import types_without_block
from .source import Source

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def _each(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """Report the problems of all files in one run."""
    results, problems = [], []
    for item in items:
        try:
            results.append(work(item))
        except StubError as error:
            problems.append(str(error))
    if problems:
        raise StubError("\n".join(problems))
    return results


def read_sources(files: Sequence[Path]) -> list[Source]:
    contents = {file: content for file in files if WORD.encode() in (content := file.read_bytes())}
    return _each(lambda file: Source(file, contents[file]), contents)


class Update:
    def __init__(
        self, registry: Registry, sources: list[Source], style: Style, summary: Summary
    ) -> None:
        self._registry, self._style, self._summary = registry, style, summary
        self._sources = [source for source in sources if source.directives.blocks]
        self._all_sources = sources
        self._functions = _names.by_prefix(registry.functions)
        classes = {k: v for found in _each(_classes, self._sources) for k, v in found.items()}
        self.classes = ClassIndex(registry, classes)
        self._spellings = _spellings(sources)
        self._annotators: dict[str, Annotator] = {}
        self._aliases = Plan()

    def differences(self) -> list[Difference]:
        found = [item for item in _each(self._difference, self._sources) if item.old != item.new]
        return found + differences(self._aliases, self._summary)

    def extent(self) -> Extent:
        roots = [each.path.absolute().parents[len(each.package)] for each in self._sources]
        return Extent([source.path for source in self._sources], roots, self.classes.bases())

    def _difference(self, source: Source) -> Difference:
        bodies = Filler(source, self._annotator(source), self._functions, self._style).bodies()
        for block, body in bodies.items():
            if block.kind == "global" and not body and "".join(source.body(block)).strip():
                if {*self._registry.functions, *self._registry.types} <= self._registry.builtin:
                    where = f"{source.path}:{block.begin + 1}"
                    raise StubError(f"{where}: nothing was loaded for the block; give --dlls")
                self._summary.note("emptied, as the prefix has no functions left", block.target)
        prefix = next(iter(source.prefixes()), "")
        return Difference(source.path, source.stored, source.filled(bodies), prefix)

    def _annotator(self, source: Source) -> Annotator:
        typing, package = TYPING, source.package
        if self._style.portable:
            typing = ".".join([*package[:1], ALIASES])
            folder = source.path.absolute().parents[max(len(package) - 1, 0)]
            content = f"{_header.Header(WORD).text()}\n{portable.aliases()}".encode()
            if (
                output := Output(folder / f"{ALIASES}.py", content, "")
            ) not in self._aliases.outputs:
                self._aliases.outputs.append(output)
        if typing not in self._annotators:
            self._annotators[typing] = Annotator(
                self._registry, self.classes, self._summary, typing, self._spellings
            )
        return self._annotators[typing]

    def uncovered(self, whole_folders: bool) -> list[Difference]:
        """Find the types that should have a block and have none, and note such functions.

        Files answer for their own prefixes; folders also for those below, and for all of `--dlls`.
        """
        homes = {prefix: source for source in self._sources for prefix in source.prefixes()}

        def home(name: str) -> Source | None:
            prefix = _names.split(name)[0]
            while whole_folders and prefix and prefix not in homes:
                prefix = _names.split(prefix)[0]
            is_loaded = whole_folders and name in self._registry.from_libraries
            return homes.get(prefix) or (self._sources[0] if is_loaded else None)

        bound = {p for source in self._sources for p in source.directives.targets("global")}
        for prefix, names in self._functions.items():
            if prefix not in bound and home(names[0]):
                self._summary.note("not written, as the prefix has no global block", prefix)
        remark = f"the type has no block; add one, by hand or with --init-*, or `# {WORD}(object): "
        found = []
        for key in types_without_block(self._registry, self._all_sources):
            if source := home(key):
                self._summary.note("not written, as the type has no block", key)
                content = source.content
                found.append(
                    Difference(source.path, content, content, key, f"{remark}{key}(skip)`")
                )
        return found


def _classes(source: Source) -> dict[str, Hint]:
    blocks = [block for block in source.directives.blocks if block.kind == "object"]
    module = source.module()
    if not _names.is_dotted_name(module):
        return {}
    classes = {block.target: source.class_of(block) for block in blocks}
    return {key: Hint(module, cls.name) for key, cls in classes.items() if not cls.col_offset}


def _spellings(sources: list[Source]) -> dict[str, Hint]:
    paths: dict[str, str] = {}
    for source in sources:
        for key, path in source.directives.spellings.items():
            if paths.setdefault(key, path) != path:
                raise StubError(f"{source.path}: {key} is spelt {paths[key]} in another file")
    return {key: Hint(*python_path(path)) for key, path in paths.items()}
