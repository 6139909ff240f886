// From the address to a view, and the keys.
const content = JSON.parse(byId("content").textContent);
const source = content ? new StoredRun(content) : new ServedRun();
const VIEWS = new Map(Object.entries({
  "": overview,
  list: listView,
  search: searchView,
  pair: pairView,
  entity: entityView,
  cluster: clusterView,
  made: madeView,
  threshold: thresholdView,
  review: reviewView,
  details: () => byId("details").content.cloneNode(true),
}));
let latestShow, isActing = false;

function place() {
  const [name, query] = location.hash.slice(1).split("?");
  return [name, Object.fromEntries(new URLSearchParams(query))];
}

function showProblem(error) {
  byId("problem").textContent = error ? `${error.message[0].toUpperCase()}${error.message.slice(1)}`.replace(/\.?$/, ".") : "";
}

async function show(isNew = true) {
  const [name, parameters] = place(), turn = (latestShow = {}), view = byId("view"), box = byId("search");
  const focused = document.activeElement;
  let parts;
  view.setAttribute("aria-busy", true);
  try {
    await source.refresh();
    if (!VIEWS.has(name)) throw Error("there is no such view");
    parts = await VIEWS.get(name)(parameters);
  } catch (error) {
    parts = [heading("This cannot be shown"), notice(error.message), paragraph(link("", {}, "Back to the overview"))];
  }
  if (turn !== latestShow) return;
  showProblem(null);
  view.replaceChildren(html("div", {}, parts));
  view.setAttribute("aria-busy", false);
  document.title = `${view.querySelector("h1").textContent} · Alignment report`;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash.slice(1) === name ? "page" : null;
  if (isNew) scrollTo(0, 0);
  if (document.activeElement === box && name === "search" && !hasMoved) return;
  hasMoved = false;
  box.value = name === "search" ? parameters.q ?? "" : "";
  const kept = focused.id.startsWith("answer-") && byId(focused.id);
  (name === "search" && !parameters.q ? box : kept && !kept.disabled ? kept : view.querySelector("h1")).focus({ preventScroll: true });
}

function go(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash);
  return show();
}

// One action at a time, so that a second key press cannot answer a question that was never seen.
function attempt(action) {
  return async (event) => {
    if (isActing || byId("view").ariaBusy === "true") return;
    isActing = true;
    await action(event).catch(showProblem);
    isActing = false;
  };
}

function search() {
  const [name, { with: other }] = place();
  const hash = address("search", { q: byId("search").value, ...(name === "search" && other ? { with: other } : {}) });
  // Back leaves the search, and does not go through it letter by letter.
  history[name === "search" ? "replaceState" : "pushState"](null, "", hash);
  show();
}

let typing, hasMoved = false;
byId("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, 80);
});
addEventListener("hashchange", () => {
  clearTimeout(typing);
  hasMoved = true;
  show();
});
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.target === byId("search")) {
    if (event.key === "Enter") (byId("view").querySelector("tbody a") ?? event.target).focus(), event.preventDefault();
  } else if (event.key === "/") {
    event.preventDefault();
    byId("search").select();
    byId("search").focus();
  } else {
    byId(`answer-${KEYS[event.key.toLowerCase()]}`)?.click();
  }
});
show();
