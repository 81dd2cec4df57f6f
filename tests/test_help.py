"""`help()` reads a name at run time, and an editor reads its stub or source. Both must show the same."""

import ast
import dataclasses
import enum
import inspect
import sys
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import get_args

import pytest

import sse_fast
from sse_fast._chat.writing.targets import TARGETS

MODULES = [
    "sse_fast",
    *(f"sse_fast.{name}" for name in ("runnable", "reference", "compat.httpx_sse", "compat.sseclient")),
]
EXPORTS = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in map(import_module, MODULES)
    for name in module.__all__
    if name != "__version__"
}
ALIASES = {
    "sse_fast.ChatEvent": "sse_fast._chat.response",
    "sse_fast.DialectName": "sse_fast._chat.names",
    "sse_fast.WritableDialect": "sse_fast._chat.names",
    "sse_fast.runnable.Chunk": "sse_fast.runnable._chunks",
}


@cache
def editor_view(module):
    """The definitions in a module's stub or source, by their qualified names, each with its docstring."""
    path = Path(sys.modules[module].__file__)
    stub = path.with_name(path.name.partition(".")[0] + ".pyi")
    stub = stub if stub.exists() else stub.with_suffix(".py")
    return dict(definitions(ast.parse(stub.read_text(encoding="utf-8")).body, ""))


def definitions(body, prefix):
    for node, following in pairwise([*body, None]):
        match node, following:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef(), _:
                yield prefix + node.name, (node, ast.get_docstring(node))
                yield from definitions(node.body, f"{prefix}{node.name}.")
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(doc))):
                yield prefix + name, (node, inspect.cleandoc(doc))
            case ast.If(ast.Name("TYPE_CHECKING")), _:
                yield from definitions(node.body, prefix)


def our_bases(kind):
    return [base for base in kind.__mro__ if base.__module__.startswith("sse_fast")]


def public_names():
    """Each export and each of its methods and properties, with the module and the name that define it."""
    for name, export in EXPORTS.items():
        if name in ALIASES:
            continue
        yield name, (export, export.__module__, export.__qualname__)
        if inspect.isclass(export):
            fields = [field.name for field in dataclasses.fields(export)] if dataclasses.is_dataclass(export) else []
            for base in reversed(our_bases(export)):
                for member, value in vars(base).items():
                    is_code = callable(value) or isinstance(value, classmethod) or inspect.isdatadescriptor(value)
                    if (
                        is_code
                        and not member.startswith("_")
                        and member not in fields
                        and not isinstance(value, export)
                    ):
                        yield f"{name}.{member}", (getattr(base, member), base.__module__, f"{base.__name__}.{member}")


NAMES = dict(public_names())
CALLABLES = [name for name, (value, *_) in NAMES.items() if callable(value) and not isinstance(value, enum.EnumType)]
COMPILED_CLASSES = [
    name
    for name in CALLABLES
    if inspect.isclass(kind := NAMES[name][0]) and not sys.modules[kind.__module__].__file__.endswith(".py")
]


def stub_signature(module, name):
    """The parameters as the stub has them, without their types."""
    arguments = ast.parse(ast.unparse(editor_view(module)[name][0])).body[0].args
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return inspect.signature(eval(f"lambda {ast.unparse(arguments)}: None"))


def test_members_of_every_sort_are_found():
    members = ["TextDelta.text", "Usage.raw", "ChatDecoder.feed", "ChatResponse.from_dict", "runnable.Final.output"]
    assert {f"sse_fast.{member}" for member in members} <= NAMES.keys()
    assert "sse_fast.ChatDecoder" in COMPILED_CLASSES


@pytest.mark.parametrize("name", NAMES)
def test_help_and_the_editor_show_the_same_docstring(name):
    value, module, defined_as = NAMES[name]
    _, in_editor = editor_view(module)[defined_as]
    assert in_editor
    assert inspect.cleandoc(value.__doc__ or "").strip() == in_editor


@pytest.mark.parametrize("name", ALIASES)
def test_the_editor_describes_a_type_alias(name):
    _, in_editor = editor_view(ALIASES[name])[name.rpartition(".")[2]]
    assert in_editor


@pytest.mark.parametrize("name", CALLABLES)
def test_a_signature_names_its_options(name):
    if name.endswith("SSEError"):
        pytest.importorskip("httpx")  # Its constructor is httpx's.
    kinds = [parameter.kind for parameter in inspect.signature(NAMES[name][0]).parameters.values()]
    # As in httpx-sse, these two pass their keywords on to the client.
    assert (inspect.Parameter.VAR_KEYWORD in kinds) == name.endswith("connect_sse")


@pytest.mark.parametrize("name", COMPILED_CLASSES)
def test_a_compiled_class_has_the_signature_of_its_stub(name):
    kind = NAMES[name][0]
    constructors = [(base.__module__, f"{base.__name__}.__init__") for base in our_bases(kind)]
    stubs = [stub_signature(module, init) for module, init in constructors if init in editor_view(module)]
    expected = list(stubs[0].parameters.values())[1:] if stubs else []
    assert list(inspect.signature(kind).parameters.values()) == expected


@pytest.mark.parametrize("name", [name for name in COMPILED_CLASSES if inspect.signature(NAMES[name][0]).parameters])
def test_a_compiled_class_takes_what_its_signature_says(name):
    """Such a signature is written by hand, in the docstring."""
    kind = NAMES[name][0]
    signature = inspect.signature(kind)
    samples = {"text": "a", "index": 1, "kind": "citation", "value": {}, "dialect": "openai"}
    call = signature.bind(**{key: samples[key] for key, p in signature.parameters.items() if p.default is p.empty})
    plain = kind(**call.arguments)
    call.apply_defaults()
    for made in (kind(**call.arguments), kind(*call.args, **call.kwargs)):
        assert made == plain if hasattr(kind, "__match_args__") else type(made) is kind
    assert getattr(kind, "__match_args__", tuple(call.arguments)) == tuple(call.arguments)


def test_the_writable_dialects_are_those_with_a_writer():
    assert get_args(sse_fast.WritableDialect) == tuple(TARGETS)
