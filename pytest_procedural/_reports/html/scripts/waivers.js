// The waiver that covers one fire or unknown and no other, as `waiver_for` writes it.

function waiverFor(trace, contract, which) {
  const quoted = (name) => (/^[\w./:@+-]+$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`);
  const run = quoted(trace.run.name.replace(/[*?[]/g, "[$&]"));
  return `${contract} run=${run} task=${quoted(trace.task)} trial=${trace.trial} ${which} reason="say why"`;
}

// One click selects the whole line.
const waiverLine = (...what) =>
  h("p", { className: "aside" }, "For ", code("procedural_waivers"), ": ", h("code", { className: "waiver" }, waiverFor(...what)));
