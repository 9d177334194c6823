// The small labels that say how a trace ended and what kind of fire a fire is.

function outcomeTags(trace) {
  const outcomes = {
    success: ["good", "✓ succeeded"],
    failure: ["", "✕ failed"],
    unscored: ["", "no outcome"],
  };
  return [
    tag(...outcomes[trace.outcome]),
    trace.cut_off && tag("warn", "cut off"),
    trace.idle && tag("warn", "did nothing"),
  ];
}

const severityTag = (fire) => tag(fire.severity, fire.severity);
const callTag = (fire) =>
  fire.partly
    ? tag("warn", "may have run in part")
    : fire.refused !== null && (fire.refused ? tag("", "refused") : tag("bad", "went through"));

// The day and the project of a session, where its log has them.
const whenAndWhere = ({ session }) => dotted([session?.started?.slice(0, 16).replace("T", " "), session?.project]);

const sessionLines = (trace) =>
  trace.session && [
    h("span", { className: "says" }, whenAndWhere(trace)),
    h("span", { className: "says prompt" }, trace.session.prompt),
  ];

function stateTag({ state, wrong, counted }) {
  const kind = { new: "new", fixed: "good", lost: "warn" }[state] ?? "";
  return [
    state && tag(kind, wrong ? "waived as wrong" : state),
    counted === false && state !== "waived" && tag("", "not counted"),
  ];
}

// What a trace or a blocked draft cost.
const spent = (cost, seconds) => [
  cost !== null && `$${cost.toFixed(4)}`,
  seconds !== null && `${seconds.toFixed(1)} s`,
];
