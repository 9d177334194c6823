// Ties each fire and each piece of evidence to its place in a transcript.
//
// An entry of a transcript is a message or a result. Several entries can come from one message
// of the source, as a batch of results does, and the call that a result answers tells them apart.

// The entries that came from a message of the source, narrowed to one call's if that is known.
function entriesAt(entries, message, call) {
  const near = entries.filter((entry) => entry.index === message);
  const exact = near.filter((entry) =>
    entry.by === "tool" ? call !== null && entry.answers === call : call === null || entry.calls[call],
  );
  return exact.length > 0 ? exact : near;
}

function entryOfFire(entries, fire) {
  const near = entriesAt(entries, fire.message, fire.call ?? fire.answers);
  return near.find((entry) => (entry.calls?.[fire.call] ?? entry).tool === fire.tool) ?? near[0];
}

// A passage is one text that can be marked: an entry's words, a call's arguments or a tool's name.
// It is `owner[key]`. Those of the call that the evidence names come first.
function passagesOf(entry, call) {
  const ofCall = (owner) => [
    { entry, owner, key: "args" },
    { entry, owner, key: "tool" },
  ];
  const own = entry.calls?.[call];
  const passages = [
    ...(own ? ofCall(own) : []),
    { entry, owner: entry, key: "text" },
    { entry, owner: entry, key: "tool" },
    ...(entry.calls ?? []).filter((other) => other !== own).flatMap(ofCall),
  ];
  return passages.filter(({ owner, key }) => owner[key]);
}

// A citation is a piece of evidence with its `fire`, its `entry` and the `spans` to mark there.
// A value that was worked out, such as a count, stands nowhere in the text. It is not `quoted`,
// and marks what it was worked out from: the name of each tool, or else the words.
function cite(entries, fire, evidence) {
  const passages = entriesAt(entries, evidence.message, evidence.call).flatMap((entry) =>
    passagesOf(entry, evidence.call),
  );
  const citation = { ...evidence, fire, quoted: false, spans: [] };
  if (evidence.value === null || passages.length === 0) return citation;
  for (const passage of passages) {
    const spans = quotesIn(passage.owner[passage.key], evidence).map((span) => ({ ...passage, ...span }));
    if (spans.length > 0) return { ...citation, entry: passage.entry, quoted: true, spans };
  }
  const { entry } = passages[0];
  const names = passages.filter((passage) => passage.entry === entry && passage.key === "tool");
  const sources = names.length === 0 ? [passages[0]] : evidence.call === null ? names : [names[0]];
  return {
    ...citation,
    entry,
    spans: sources.map((passage) => ({ ...passage, start: 0, end: passage.owner[passage.key].length })),
  };
}

// The text `owner[key]`, or a part of it, with a mark wherever a citation has a span in it. The marks of the open
// fire stand out. Each citation keeps its first mark, which is where a jump to it lands.
function marked(owner, key, citations, openFire, from = 0, to = owner[key].length) {
  const text = owner[key];
  const spans = citations.flatMap((citation) =>
    citation.spans
      .filter((span) => span.owner === owner && span.key === key)
      .map((span) => ({ ...span, citation })),
  );
  const cuts = [...new Set([from, to, ...spans.flatMap(({ start, end }) => [start, end])])]
    .filter((cut) => from <= cut && cut <= to)
    .sort((a, b) => a - b);
  return cuts.slice(1).map((end, position) => {
    const start = cuts[position];
    const covering = spans
      .filter((span) => span.start <= start && end <= span.end)
      .map((span) => span.citation);
    if (covering.length === 0) return text.slice(start, end);
    const stressed = covering.filter(({ fire }) => !openFire || fire === openFire);
    const className =
      stressed.length === 0 ? "other" : stressed.some(({ quoted }) => quoted) ? "quoted" : "source";
    const title = [...new Set(covering.map(({ name, value }) => `${name} = ${value}`))].join("\n");
    const mark = h("mark", { className, title }, text.slice(start, end));
    for (const citation of covering) citation.mark ??= mark;
    return mark;
  });
}
