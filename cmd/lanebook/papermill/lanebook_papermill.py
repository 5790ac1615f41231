"""Teaches papermill to give parameters to lanebook's notebooks.

papermill has no entry point for translators, so this module is installed as an engine,
which papermill imports when it starts. The engine is papermill's own.

A translator is not told the types of the parameters. So it writes each as a %param line,
which the kernel reads by the type of the declaration.
"""

import json
import re
from collections.abc import Iterator

from nbformat import NotebookNode
from papermill.engines import NBClientEngine as Engine
from papermill.models import Parameter
from papermill.translators import Translator, papermill_translators

__all__ = ["Engine", "GoTranslator"]

_TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|\w+|.""", re.DOTALL)
_SPEC = re.compile(r"(\w+(?:\s*,\s*\w+)*)\s*([^=]*?)\s*(?::?=\s*(.*))?", re.DOTALL)


def _split(code: str, separators: str) -> Iterator[tuple[str, str]]:
    """Yields the pieces of code between separators outside brackets, each with its last comment."""
    text, comment, depth = "", "", 0
    for token in _TOKEN.findall(code + separators[0]):
        if token in separators and depth <= 0:
            if text.strip():
                yield text.strip(), comment
            text, comment = "", ""
        elif token.startswith("//") and depth == 0:
            comment = token[2:].strip()
        elif not token.startswith("/*"):
            depth += (token in "([{") - (token in ")]}")
            text += token


def _specs(code: str) -> Iterator[tuple[str, str]]:
    """Yields the declarations of variables and constants, without their keywords."""
    for text, comment in _split(code, "\n;"):
        if group := re.fullmatch(r"(?:var|const)\s*\((.*)\)", text, re.DOTALL):
            yield from _split(group[1], "\n;")
        elif single := re.fullmatch(r"(?:var|const)\s+(.*)", text, re.DOTALL):
            yield single[1], comment
        elif re.match(r"\w+(\s*,\s*\w+)*\s*:=", text):
            yield text, comment


class GoTranslator(Translator):
    @classmethod
    def translate(cls, val: object) -> str:
        if val is None:
            return "nil"
        return json.dumps(val, ensure_ascii=False, default=str)

    @classmethod
    def comment(cls, cmt_str: str) -> str:
        return f"// {cmt_str}".strip()

    @classmethod
    def assign(cls, name: str, str_val: str) -> str:
        return f"%param {name} = {str_val}"

    @classmethod
    def inspect(cls, parameters_cell: NotebookNode) -> list[Parameter]:
        found: list[Parameter] = []
        for text, comment in _specs(parameters_cell["source"]):
            if spec := _SPEC.fullmatch(text):
                names = [name.strip() for name in spec[1].split(",")]
                values = [value for value, _ in _split(spec[3] or "", ",")]
                for i, name in enumerate(names):
                    default = values[i] if len(values) == len(names) else ""
                    found.append(Parameter(name, spec[2] or "None", default, comment))
        return found


papermill_translators.register("lanebook", GoTranslator)
