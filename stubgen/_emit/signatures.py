"""Writes `def` statements."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from .. import _names
from .._model import Default, Function, Passing, Signature
from . import contracts, literals
from .annotations import Annotator, holds_tensor, with_paths
from .classes import ANY
from .scope import WIDTH, Scope


def ignoring(codes: tuple[str, ...]) -> str:
    return f"  # type: ignore[{', '.join(codes)}, unused-ignore]" if codes else ""


@dataclass
class SignatureWriter:
    scope: Scope
    annotator: Annotator
    portable: bool = False
    indent: str = "    "
    in_stub: bool = True
    """Outside a `.pyi` file, checkers expect bodies and an implementation of overloads."""

    def function(
        self, name: str, function: Function, *, member: bool = False, ignore: tuple[str, ...] = ()
    ) -> list[str]:
        """Declare a function or a method, with overloads where one signature cannot say it."""
        receiver = ["self"] if member and not function.static else []
        heads: list[tuple[list[str], str]] = []
        docs: list[str] = []
        for number, signature in enumerate(function.signatures):
            doc = function.docs[number] if function.docs else function.doc
            doc = contracts.documented(doc, signature)
            if signature.untyped:
                self.annotator.summary.note(f"untyped: {signature.untyped}", function.name)
            heads += [head for head in self._heads(signature, receiver) if head not in heads]
            docs += [doc] * (len(heads) - len(docs))
        decorators = []
        if len(heads) > 1:
            decorators.append("@" + self.scope.name("typing", "overload"))
        if member and function.static:
            decorators.append("@" + self.scope.name("builtins", "staticmethod"))
        lines = []
        for index, (parameters, result) in enumerate(heads):
            # The first overload that fits wins, in the checker as in the library.
            codes = ("overload-overlap",) * (index < len(heads) - 1)
            codes += ("overload-cannot-match",) * (index > 0 and len(function.signatures) > 1)
            lines += decorators
            wrap = not ignore and any(each.has_contract for each in function.signatures)
            lines += self.definition(name, parameters, result, docs[index], ignore + codes, wrap)
        if len(heads) > 1:
            lines[0] += ignoring(ignore + ("no-overload-impl",) * (not self.in_stub))
        return lines

    def definition(
        self,
        name: str,
        parameters: list[str],
        result: str,
        doc: str,
        ignore: tuple[str, ...] = (),
        wrap: bool = False,
    ) -> list[str]:
        doc = doc.strip()
        end = f") -> {result}:" + ("" if doc else " ...")
        lines = [f"def {name}({', '.join(parameters)}{end}"]
        # A checker puts some complaints on a parameter's line, out of the comment's reach.
        if len(lines[0]) > WIDTH and (wrap or not ignore):
            lines = [f"def {name}(", *(f"{self.indent}{item}," for item in parameters), end]
        lines[0] += ignoring(ignore)
        body = literals.docstring(doc) + ["..."] * (not self.in_stub) if doc else []
        return lines + self.indented(body)

    def indented(self, lines: list[str]) -> list[str]:
        return [self.indent + line if line else line for line in lines]

    def _heads(self, signature: Signature, receiver: list[str]) -> Iterator[tuple[list[str], str]]:
        """One torch argument makes the results torch tensors, so each candidate has an overload."""
        if signature.has_contract and self.portable:
            signature = contracts.plain(signature)
        if signature.has_contract:
            for each in contracts.overloads(signature, self.annotator):
                result = self.scope.text(self.annotator.returned(each.result))
                yield self._parameters(each, receiver, -1), result
            return
        if holds_tensor(signature.result):
            for index, parameter in enumerate(signature.parameters):
                if holds_tensor(parameter.schema):
                    result = self.scope.text(self.annotator.returned(signature.result, True))
                    yield self._parameters(signature, receiver, index), result
        result = self.scope.text(self.annotator.returned(signature.result))
        yield self._parameters(signature, receiver, -1), result

    def _parameters(self, signature: Signature, receiver: list[str], torch: int) -> list[str]:
        """Spell the parameters; the one at index `torch` must be given, as a torch tensor."""
        parameters = signature.parameters
        names = _parameter_names(tuple(item.name for item in parameters), bool(receiver))
        positional = [i for i, item in enumerate(parameters) if item.passing is not Passing.KEYWORD]
        keyword = range(len(positional), len(parameters))
        keywords_work = signature.from_fields or not self.portable

        def is_named(i: int) -> bool:
            passing = parameters[i].passing
            return (
                keywords_work and passing is not Passing.POSITION and names[i] == parameters[i].name
            )

        def is_required(i: int) -> bool:
            return i == torch or parameters[i].default is Default.REQUIRED

        def spell(i: int, required: bool) -> str:
            item = parameters[i]
            schema = item.schema if signature.from_python else with_paths(item.schema)
            text = f"{names[i]}: {self.scope.text(self.annotator.accepted(schema, i == torch))}"
            return text if required else f"{text} = {literals.default(item.default, item.schema)}"

        last_required = max(filter(is_required, positional), default=-1)
        texts = [spell(i, i <= last_required) for i in positional]
        if unnamed := [i for i in positional if not is_named(i)]:
            texts.insert(unnamed[-1] + 1, "/")
        keywords = [spell(i, is_required(i)) for i in keyword if is_named(i)]
        if signature.rest:
            hint = ANY if signature.untyped else self.annotator.accepted(signature.rest)
            texts.append(f"*{_names.unused(signature.rest_name, names)}: {self.scope.text(hint)}")
        elif keywords:
            texts.append("*")
        if len(keywords) < len(keyword):
            keywords.append(f"**{_names.unused('kwargs', names)}: {self.scope.text(ANY)}")
        return [*receiver, *texts, *keywords]


@functools.cache
def _parameter_names(declared: tuple[str, ...], has_self: bool) -> tuple[str, ...]:
    def fits(name: str) -> bool:
        return _names.fits_class(name) and not (has_self and name == "self")

    assigned = _names.assign(declared, fits)
    taken, names = set(assigned.values()), []
    for name in declared:
        # A subclass may repeat the name of an ancestor's field.
        names.append(assigned.pop(name, "") or _names.unused("repeated", taken))
        taken.add(names[-1])
    return tuple(names)
