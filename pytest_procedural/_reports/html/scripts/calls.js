// A call in a transcript: a command with its line breaks, an edit as a diff, or its arguments.

const FOLD_CALL_OVER = { lines: 16, characters: 900 };

// `text(owner, key, from, to)` gives a text, or a part of it, with its evidence marked.
function callView(call, text = (owner, key, from, to) => owner[key]?.slice(from, to), isCited = false) {
  const name = h("b", {}, text(call, "tool"));
  const lines = (call.args ?? "").split("\n");
  const isLong = lines.length > FOLD_CALL_OVER.lines || call.args?.length > FOLD_CALL_OVER.characters;
  const body = call.form === "diff" ? diffLines(call, lines, text) : text(call, "args");
  const rest = call.rest && fold(false, call.form === "diff" ? "As it was sent" : "Other arguments", call.rest);
  const className = `call ${call.form ?? ""}`;
  if (!isLong) return [h("pre", { className }, name, " ", body), rest];
  const size = lines.length > 1 ? plural(lines.length, "line") : plural(call.args.length, "character");
  return h(
    "details",
    { className: "long", open: isCited },
    h("summary", {}, code([name, " ", call.gist]), ` (${size})`),
    h("pre", { className }, body),
    rest,
  );
}

const fold = (open, summary, text) =>
  h("details", { open, className: "rest" }, h("summary", {}, summary), h("pre", {}, text));

function diffLines(call, lines, text) {
  let end = 0;
  return lines.map((line) => {
    const start = end;
    end = Math.min(start + line.length + 1, call.args.length);
    return h({ "+": "ins", "-": "del" }[line[0]] ?? "span", {}, text(call, "args", start, end));
  });
}
