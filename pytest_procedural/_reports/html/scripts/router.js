// Shows the view that the address names, and puts the reader where they expect to be.
// Each entry of the browser's history keeps the place at which it was left.

let shownAddress = null;

async function route() {
  const { hash } = location;
  const address = readAddress();
  const place = history.state;
  const step = document.activeElement.closest("#previous, #next")?.id;
  const view = await prepare(address);
  if (hash !== location.hash) return; // The reader went on while a transcript was unpacked.
  for (const other of document.querySelectorAll(".view")) other.hidden = other !== view;
  for (const link of document.querySelectorAll("header a")) {
    link.ariaCurrent = link.hash === linkTo({ view: address.get("view") ?? "overview" }) ? "page" : null;
  }
  document.title = `${view.querySelector("h1").textContent} · Procedural report`;
  if (place) returnTo(place, view);
  else arriveAt(view, step);
  shownAddress = address;
}

async function prepare(address) {
  closeMenus();
  if (isList(address)) {
    showList(address);
    return byId("list");
  }
  if (address.get("view") === "trace") {
    const content = await traceView(address);
    if (`${address}` === `${readAddress()}`) byId("trace").replaceChildren(content);
    return byId("trace");
  }
  const run = report.runs.findIndex(
    ({ name }) => address.get("view") === "run" && name === address.get("run"),
  );
  const view = byId(`run-${run}`) ?? byId("overview");
  for (const table of view.querySelectorAll("table[data-sort]")) sortTable(table, address);
  return view;
}

// `step` is the id of Previous or Next, if that led here. It keeps the focus, for the next press.
function arriveAt(view, step) {
  const fire = view.querySelector(".chosen");
  const backInItsList = view.id === "list" && shownAddress?.get("from") === `${listed.address}`;
  const row = backInItsList && linkOfRow(positionIn(listed.rows, shownAddress));
  if (fire || row) {
    jumpTo(fire || row);
  } else if (shownAddress) {
    scrollTo(0, 0);
    view.querySelector("h1").focus({ preventScroll: true });
  }
  if (step) view.querySelector(`#${step}`)?.focus({ preventScroll: true });
}

// A link is remembered by its address and by which of the links with that address it is.
const linksTo = (view, hash) =>
  [...document.querySelectorAll("header a"), ...view.querySelectorAll("a")].filter(
    (link) => link.hash === hash,
  );

function returnTo({ scroll, rows, link }, view) {
  if (view.id === "list") showRows(rows);
  const followed = link && linksTo(view, link.hash)[link.nth];
  const folded = followed?.closest("details");
  if (folded) folded.open = true;
  (followed ?? view.querySelector("h1")).focus({ preventScroll: true });
  scrollTo(0, scroll);
}

addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const view = document.querySelector(".view:not([hidden])");
  if (link.hash === location.hash) {
    // The browser does nothing for a link to the open address, such as that of the open fire.
    event.preventDefault();
    arriveAt(view);
  } else {
    const followed = { hash: link.hash, nth: linksTo(view, link.hash).indexOf(link) };
    history.replaceState({ scroll: scrollY, rows: byId("rows").children.length, link: followed }, "");
  }
});

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
await route();
