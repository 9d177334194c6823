"""Calls that an agent made from code, of which the log has only the code."""

import builtins
import keyword
import re
from collections.abc import Iterator

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import clip
from pytest_procedural._traces.model import CALLS, Call, Message, Result, Trace, Unread
from pytest_procedural._traces.readers.coercion import dig
from pytest_procedural._traces.readers.completeness.keys import words

_RUNS = frozenset({"exec", "execute", "run", "eval"})
_LANGUAGES = frozenset(
    {"code", "codemode", "repl", "interpreter", "sandbox"}
    | {"python", "ipython", "j", "javascript", "typescript"}  # `words` makes `j` of `js`.
)
_WRITES = frozenset({"write", "save", "edit", "create", "review", "format", "lint", "search"})
_SOURCES = ("code", "input", "script", "source", "program")
#: Code that a provider runs can reach a tool only through the API, which records the call.
_HOSTED = frozenset({"code_execution", "code_interpreter"})
_OF_TOOLS = LazyRegex(r"\b(?:tools?|codemode|functions|default_api|mcp)\.(?:\w+\.)*(\w+)\(")
#: Which tool is called is settled only when the code runs.
_ANY_TOOL = LazyRegex(r"\b(?:tools|codemode)\[|=\s*(?:tools|codemode)\b(?![(\w])|\bcall_?[tT]ool\(")
_CALLED = LazyRegex(r"(?<![\w.$@])([a-z_]\w*)\(")
_DEFINED = LazyRegex(
    r"\b(?:def|function)\s+(\w+\([^)]{0,500})|\b(?:class|as|for)\s+(\w+)|\b(\w+)\s*=(?!=)"
    r"|\b(?:const|let|var)\s*[{\[]([^}\]]{0,500})"
    r"|^[ \t]*(?:from [\w.]+ )?import (\([^)]{0,5000}|.*)",
    re.MULTILINE,
)
_AWAITED = LazyRegex(r"\bawait [a-z_]\w*\(")
#: A harness may offer its tools as modules beside the code.
_OF_HARNESS = LazyRegex(r"""\bimport (?:\* as )?(\w+|\{[^}]{0,500}\}) from ["']\.\.?/""")
_LITERAL = LazyRegex(r'''"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?:#|// ).*''')
_OF_THE_LANGUAGE = frozenset(
    {*dir(builtins), *keyword.kwlist, "display", "final_answer"}
    | {"function", "catch", "switch", "typeof", "require", "fetch", "text", "image"}
    | {"parseInt", "parseFloat", "isNaN", "setTimeout", "encodeURIComponent", "resolve", "reject"}
)


def calls_in_code(trace: Trace) -> Iterator[Unread]:
    """A log that records such calls has them between the code's own call and its result."""
    defined: set[str] = set()  # A notebook keeps its names from one cell to the next.
    waiting: dict[str, Unread] = {}
    for item in trace.messages:
        if isinstance(item, Result):
            if part := waiting.pop(item.id, None):
                yield part
        elif item.calls:
            made = {call.tool for call in item.calls}
            waiting = {
                id: part
                for id, part in waiting.items()
                if part.tools and part.tools.isdisjoint(made)
            }
            for position, call in enumerate(item.calls):
                if (code := _code_of(call)) and (part := _calls_in(code, call, item, defined)):
                    waiting[call.id if call.id not in waiting else f"{call.id} {position}"] = part
    yield from waiting.values()


def _code_of(call: Call) -> str | None:
    """The code that a call runs. `run_query` runs something else, and `write_code` runs nothing."""
    named = {*words(call.tool.rpartition("__")[2])}
    runs_code = named <= _RUNS or (named & _LANGUAGES and named.isdisjoint(_WRITES))
    if call.tool in _HOSTED:
        return None
    if not runs_code:  # Whatever its name, a tool that takes a script of awaited calls may run it.
        code = dig(call.args, "code") if named.isdisjoint(_WRITES) else None
        return code if isinstance(code, str) and _AWAITED.search(code) else None
    given = [call.args] if isinstance(call.args, str) else map(call.args.get, _SOURCES)
    return next((code for code in given if isinstance(code, str)), None)


def _calls_in(code: str, call: Call, message: Message, defined: set[str]) -> Unread | None:
    bare = _LITERAL.sub('""', code)
    defined.update(re.findall(r"\w+", " ".join(map(" ".join, _DEFINED.findall(bare)))))
    # A function that neither the language nor the code provides is one that the harness does.
    names = {*_OF_TOOLS.findall(code)} | ({*_CALLED.findall(bare)} - defined - _OF_THE_LANGUAGE)
    if imported := {*re.findall(r"\w+", " ".join(_OF_HARNESS.findall(code)))}:
        used = re.findall(r"\b(\w+)(?:\.(\w+))?\(", bare)
        names |= {member or name for name, member in used if name in imported}
    if not names and not _ANY_TOOL.search(bare):
        return None
    tools = frozenset(() if _ANY_TOOL.search(bare) else names)
    what = f"`{clip(min(tools), 60)}`" if tools else "tools"
    where = f"the code of `{clip(call.tool, 60)}` in message {message.index}"
    return Unread(
        f"{where} calls {what}, and the log does not record what ran", CALLS, message.index, tools
    )
