"""The usual ways in which a tool's answer, as text, says that the call failed."""

import re
from http import HTTPStatus

from pytest_procedural._base.regex import LazyRegex

_EDGE = 240  # A sign is looked for in this many characters at a text's start, or at its end.
#: Colours, a byte order mark, Markdown and a warning sign are only decoration.
_DECORATION = LazyRegex(r"\x1b\[[\d;]*m|\*\*|^[#\ufeff\u274c\u26a0\u26d4\U0001f6ab\ufe0f ]+")
_MEASUREMENT = (
    r"\d\d?|[\d.]+[ ]?%|\d*\.\d+|[\d.]+e-\d+"  # A longer whole number is an error's code.
)
#: After a label such as "Error", a colon that leads to no cause, or to a measurement, is harmless.
_COLON_AND_CAUSE = rf"[ ]*:(?![ ]*(?:(?i:none|null|false)|{_MEASUREMENT})[ .]*(?m:$))"
_HTTP_FAULTS = "|".join(re.escape(status.phrase) for status in HTTPStatus if status >= 400)

_OPENS_WITH_FAILURE = LazyRegex(
    rf"""
    (?i: (tool[ ])? (error|exception|fatal|failure|err) ) (
        \W* $                                                  # "Error"
      | [ ]* : (?! [ ]* (?i:none|null|false|0) [ .]* $ )       # "error: no such order"
      | [ ]* [!(\[\n] | [.,][ ] | [ ][-\u2013\u2014][ ]        # "Error - no such order"
      | [ ] (code:?[ ])? -?[1-9]                               # "Error 404"
      | [ ] (occurred|encountered|while|when|during|from) \b
      | [ ] (in|on|at|with) [ ] .* :                           # "Error in get_order: ..."
      # "Error fetching order 7" is a failure, and "Error handling in Rust" is a book.
      | [ ] (?! (handl|correct|logg|report|track|check|monitor)ing ) [a-z]+ing [ ] \S
      | [ ] (?!correcting) [a-z]+ing [ ] (?! (in|for|with|and) \b ) \S .* :
    )
    | ERROR [ ] [a-z] | npm [ ] ERR! | E[A-Z]{{4,}} : [ ] [a-z]+ [ ] .* , [ ] [a-z]+ [ ] '
    | (?i: \[error\] | <error> | status: [ ]* error \b )
    | (?i: (I[ ]encountered[ ]an[ ]error | an? [ ] (\w+[ ])? error [ ] (has[ ])? occurred) )
    | (Input [ ] v|V)alidation [ ] error \b | [1-9]\d* [ ] validation [ ] errors? [ ] for [ ]

    # "Database error: locked" names a kind of error. "Last error: ..." is a field of a report.
    | (?i: ([a-z]+[ ])? (?! (no|last|latest|previous|common|known|expected|standard|and|of|on) \b )
        [a-z]+ [ ] (error|exception) ) {_COLON_AND_CAUSE}
    # "Verification failed" is about this call. A tool that says "Speed test failed" has worked.
    | (Failed|Unable) [ ] to [ ] | Could (n't|[ ]not) [ ] | (?i: failed: [ ] [a-z] )
    | (?i: (?!(no|none|nothing|last|your|my)\b) ([a-z]+[ ]){{0,2}}
        (?! (test|check|build|job|run|step|ha[sd]|have|is|wa)s? \b ) [a-z]+ [ ] failed
        ( [.!]? $ | ([.:]|[ ]-)[ ](?!\d+\b) | [ ] (with|because|due[ ]to) \b ) )
    | (?i: ( (permission|access) [ ] denied | unauthori[sz]ed | invalid [ ] api [ ] key
        | rate [ ] limit [ ] exceeded | (request|connection|operation) [ ] timed [ ] out )
        ( $ | [.:!,\n] | [ ] (\(|after|for|to) ) | unknown [ ] tool ([ ]name)? : )
    | \S+ [ ] is [ ] not [ ] a [ ] valid [ ] tool

    # HTTP. A number alone could be a count, or a house's.
    | HTTP (/[\d.]+)? [ ] (Error[ ])? [45]\d\d \b | Internal [ ] Server [ ] Error \W* $
    | [45]\d\d :? [ ] (?i: {_HTTP_FAULTS} | (client|server) [ ] error ) \b

    # Exceptions, as Python, JavaScript, Java, Ruby, Go and Rust print them.
    | (Uncaught[ ])? \(? (\w+(\.|::))* [A-Z]\w* (Error|Exception)
        ( {_COLON_AND_CAUSE} | [()] | $ | \s+ at [ ] )
    | [\w.]+ \. (errors|exceptions) \. \w+ [:(] | \[Errno [ ] -?\d
    | (\w+(\.|::))+ (?=[A-Z]) \w* (Timeout|NotFound|Invalid|Denied) : [ ]
    | Exception [ ] in [ ] thread | panic {_COLON_AND_CAUSE} | thread [ ] '.*' [ ] panicked
    | curl: [ ] \(\d+\) | \S*sh: [ ] .* (command|:) [ ] not [ ] found

    # A record that is no JSON: one that was cut short, an object that Python printed, or YAML.
    | (\w+ \( (.*,[ ])? | \{{\s*)? ["']? (ok|success) ["']? [:=] [ ]? [Ff]alse \b
    | \w+ \( (.*,[ ])? (returncode|exit_code) = -?[1-9]
    | \{{\s* ["'] error ["'] : [ ]? ["'] (?!(?i:none|null)?["'])
    """,
    re.VERBOSE,
)
_TRACEBACK = "Traceback (most recent call last):"
_EXIT_CODE = LazyRegex(
    r"""^\W? (?: exit[ _](?:code|status) | return[ _]?code | (?:process[ ]|command[ ])? exited
      | (?:process|command) .*? (?:exit[ ])? (?:code|status) )
    (?:[ ]with[ ](?:exit[ ])?(?:code|status))? [ :=>]+ (-?\d+) (?=[.\])<:]|[ ]*$)""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)


def reads_as_failure(text: str) -> bool:
    """An exit code decides, if the text states one. Otherwise its opening does, or a traceback."""
    start = _DECORATION.sub("", text[:_EDGE])
    end = "" if start == text else text  # A short text is all start.
    if stated := _EXIT_CODE.search(start) or _EXIT_CODE.search(end, len(end) - _EDGE):
        return stated[1].strip("-0") != ""
    if _OPENS_WITH_FAILURE.match(start) or start.startswith(_TRACEBACK):
        return True
    # A program that printed something and then crashed ends with its frames and one exception.
    _, found, rest = text.rpartition(f"\n{_TRACEBACK}\n")
    return bool(found) and sum(not line.startswith(" ") for line in rest.splitlines()) == 1
