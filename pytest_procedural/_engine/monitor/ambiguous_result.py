"""A result that may be a failure, and the expressions that need not know whether it is."""

import re

from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._traces.answers.ambiguity import Ambiguity


class AmbiguousResult(Unknown):
    """Why it is unknown whether a call succeeded. Its answer is there to be read either way."""

    remedy = "Give the tool a `failed_if` in your pack, or declare its `effect`."

    def __init__(self, tool: str, ambiguity: Ambiguity, *, is_write: bool) -> None:
        super().__init__(
            f"`{tool}` answered `{ambiguity}`, which may or may not mean that the call failed; "
            "`failed_if` can say which"
        )
        self._key, self._is_write = ambiguity.key, is_write

    def is_tested_by(self, node: Node | None) -> bool:
        """Whether an expression itself looks at the ambiguous part, as `result.status` does."""
        if node is None or not _reads_answer(node):
            return False
        if self._key is None or "text" in node.reads.fields or node.source == "result":
            return True
        return re.search(rf"\b{re.escape(self._key)}\b", node.source) is not None

    def is_kept_by(self, nodes: list[Node]) -> bool:
        """Whether a fact with these expressions holds what was shown, and not that it was done."""
        return any(map(self.is_tested_by if self._is_write else _reads_answer, nodes))


def _reads_answer(node: Node) -> bool:
    return not node.reads.fields.isdisjoint({"result", "text"})
