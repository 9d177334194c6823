"""Bash's grammar of statements. The tests hold it to what Bash itself runs."""

import re

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.shell.scanner import IN_TEST, NotBash, Scanner
from pytest_procedural._engine.expressions.shell.syntax import (
    Assignment,
    BadSyntax,
    Block,
    Body,
    CommandGroup,
    Conditional,
    Expansion,
    ForLoop,
    FunctionDefinition,
    Pipeline,
    Redirect,
    SimpleCommand,
    Stage,
    Statement,
    Word,
)

DECLARING = frozenset({"export", "local", "declare", "typeset", "readonly"})

_ENDS_WORD = r"(?![^\s;&|()<>])"
_OPENERS = rf"(?:if|for|select|while|until|case|function|\{{|\[\[){_ENDS_WORD}"
_OPENER = LazyRegex(_OPENERS)
_KEYWORD = LazyRegex(rf"(?:then|elif|else|fi|do|done|esac|in|\}}|\{{){_ENDS_WORD}")
_CLOSER = LazyRegex(rf"(?:then|elif|else|fi|do|done|esac|\}}){_ENDS_WORD}|\)|;[;&]|\Z")
#: Before a simple command, `time` is left to be read as a program that starts another.
_PREFIX = LazyRegex(
    rf"!(?=\s)|time(?:[ \t]+-p)?(?=[ \t]*\(|[ \t]+(?:!\s|time\s|\w+=|{_OPENERS}))"
    rf"|coproc[ \t]+(?:\w+[ \t]+(?=\{{\s))?"
)
_JOINER = LazyRegex(r"&&|\|\|")
_PIPE = LazyRegex(r"\|&|\|(?!\|)")
_SEPARATOR = LazyRegex(r"&|;(?![;&])")
_REDIRECT = LazyRegex(r"(?:\d+|\{\w+\})?(<<<|<<-?|&>>?|>>|>[|&]|<[&>]|[<>](?!\())")
_ASSIGNMENT = LazyRegex(r"([A-Za-z_]\w*)(\[[^\]\s$`]*\])?(\+?)=")
_FUNCTION = LazyRegex(r"([\w.:-]+)[ \t]*\([ \t]*\)")
_NAMED_FUNCTION = LazyRegex(r"([\w.:-]+)(?:[ \t]*\([ \t]*\))?")
_ARM_END = LazyRegex(r";;&|;;|;&")
_ARRAY = LazyRegex(r"\(")


def parse(line: str) -> Block:
    return _BashParser(line).whole()


class _BashParser(Scanner):
    def whole(self) -> Block:
        block: Block = []
        try:
            self._statements(block)
            self.expect(self.at == len(self.text))
        except NotBash:
            block.append(Statement([Pipeline("", False, [Stage(BadSyntax(), [])])]))
        return block

    def block(self) -> Block:
        self._statements(block := list[Statement]())
        return block

    def _statements(self, block: Block) -> None:
        self.line_breaks()
        while not self.peek(_CLOSER):
            block.append(statement := Statement([self._pipeline("")]))
            while joiner := self.token(_JOINER):
                self.line_breaks()
                statement.pipelines.append(self._pipeline(joiner[0]))
            if separator := self.token(_SEPARATOR):
                statement.in_background = separator[0] == "&"
            self.expect(self.line_breaks() or separator or self.peek(_CLOSER))

    def _pipeline(self, operator: str) -> Pipeline:
        is_negated = False
        while prefix := self.token(_PREFIX):
            is_negated ^= prefix[0] == "!"
        stages = [self._stage()]
        while self.token(_PIPE):
            self.line_breaks()
            stages.append(self._stage())
        return Pipeline(operator, is_negated, stages)

    def _stage(self) -> Stage:
        redirects: list[Redirect] = []
        body = self._compound() or self._simple(redirects)
        while self._redirect(redirects):
            pass
        return Stage(body, redirects)

    def _simple(self, redirects: list[Redirect]) -> SimpleCommand:
        self.expect(not self.peek(_CLOSER))
        words: list[Word | Assignment] = []
        may_assign, declares = True, False
        while True:
            if self._redirect(redirects):
                continue
            if may_assign and (head := self.token(_ASSIGNMENT)):
                words.append(self._assignment(head))
            elif word := self.word():
                words.append(word)
                may_assign = declares = declares or (may_assign and word.source in DECLARING)
            else:
                self.expect(words or redirects)
                return SimpleCommand(words)

    def _assignment(self, head: re.Match[str]) -> Assignment:
        if not self.take(_ARRAY):
            value = self.joined_word() or Word("", [])
            return Assignment(head[1], [value], is_plain=not (head[2] or head[3]))
        values = []
        while (self.line_breaks() or True) and (word := self.word()):
            values.append(word)
        self.expect(self.symbol(")"))
        return Assignment(head[1], values, is_plain=False)

    def _redirect(self, redirects: list[Redirect]) -> bool:
        if not (sign := self.token(_REDIRECT)):
            return False
        redirects.append(redirect := Redirect(sign[1], self._needed_word()))
        if sign[1] in ("<<", "<<-"):
            self.await_document(redirect)
        return True

    def _needed_word(self) -> Word:
        if not (word := self.word()):
            raise NotBash
        return word

    def _keyword(self, word: str) -> bool:
        return bool((found := self.peek(_KEYWORD)) and found[0] == word and self.take(_KEYWORD))

    def _until(self, keyword: str) -> Block:
        block = self.block()
        self.expect(self._keyword(keyword))
        return block

    def _compound(self) -> Body | None:
        opener = found[0] if (found := self.token(_OPENER)) else ""
        if opener == "{":
            return CommandGroup(self._until("}"), is_subshell=False)
        if opener == "if":
            return self._if()
        if opener in ("while", "until"):
            condition = self._until("do")
            if opener == "while":
                return Conditional([], [(condition, self._until("done"))])
            return Conditional([], [(condition, []), ([], self._until("done"))])
        if opener in ("for", "select"):
            return self._for()
        if opener == "case":
            return self._case()
        if opener == "[[":
            test = Word("[[", self.parts(IN_TEST))
            self.line_breaks()
            self.expect(self.symbol("]]"))
            return Conditional([test], [])
        if head := self.token(_NAMED_FUNCTION if opener else _FUNCTION):
            self.line_breaks()
            return FunctionDefinition(head[1], self._stage())
        if sum := self.arithmetic():
            return Conditional([sum], [])
        if self.symbol("("):
            block = self.block()
            self.expect(self.symbol(")"))
            return CommandGroup(block, is_subshell=True)
        return None

    def _if(self) -> Conditional:
        arms = [(self._until("then"), self.block())]
        while self._keyword("elif"):
            arms.append((self._until("then"), self.block()))
        if self._keyword("else"):
            arms.append(([], self.block()))
        self.expect(self._keyword("fi"))
        return Conditional([], arms)

    def _for(self) -> Body:
        self.symbol("")
        counter, values = self.arithmetic(), []
        name = (
            counter.source[2:].partition("=")[0].strip() if counter else self._needed_word().source
        )
        self.line_breaks()
        if not counter and self._keyword("in"):
            values = [*iter(self.word, None)]
        self.symbol(";")
        self.line_breaks()
        closer = "done" if self._keyword("do") else "}"
        self.expect(closer == "done" or self._keyword("{"))
        if counter:
            values = [Word(counter.source, [Expansion(counter.source, False, "", counter)])]
        return ForLoop(name, values, self._until(closer))

    def _case(self) -> Conditional:
        case = Conditional([self._needed_word()], [])
        self.line_breaks()
        self.expect(self._keyword("in"))
        self.line_breaks()
        while not self._keyword("esac"):
            self.symbol("(")
            case.words.append(self._needed_word())
            while self.symbol("|"):
                case.words.append(self._needed_word())
            self.expect(self.symbol(")"))
            case.arms.append(([], self.block()))
            self.token(_ARM_END)
            self.line_breaks()
        return case
