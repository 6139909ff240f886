// Building blocks of every view. The user's text is only ever appended as text nodes.
const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child !== false && child != null) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const address = (view, parameters = {}) => `#${view}?${new URLSearchParams(parameters)}`.replace(/\?$/, "");
const link = (view, parameters, ...children) => html("a", { href: address(view, parameters) }, children);
const paragraph = (...children) => html("p", {}, children);
const remark = (...children) => html("p", { class: "soft" }, children);
const notice = (...children) => html("p", { class: "notice" }, children);
const code = (text) => html("code", {}, text);
const heading = (...children) => html("h1", { tabindex: -1 }, children);
const section = (title, ...children) => html("section", {}, html("h2", {}, title), children);
const button = (text, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, text);
const legend = (...entries) =>
  html("p", { class: "legend" }, entries.map(([kind, text]) => html("span", {}, html("i", { class: kind }), text)));
const cells = (...contents) => html("tr", {}, contents.map((content) => html("td", {}, content)));
const table = (kind, titles, rows) =>
  html("table", { class: kind },
    html("thead", {}, html("tr", {}, titles.map((title) => html("th", { scope: "col" }, title)))),
    html("tbody", {}, rows));

const count = (number) => Math.round(number).toLocaleString("en");
const counted = (number, one, many = `${one}s`) => `${count(number)} ${Math.round(number) === 1 ? one : many}`;
const signed = (number) => (number > 0 ? "+" : number < 0 ? "−" : "") + Math.abs(number).toFixed(1);
const shortened = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
const localName = (id) => id.replace(/<?\w+:\/\/\S*[/#]([^\s/#>]+)>?/g, "$1");

// Only certainty is shown as 0% or 100%.
function percent(share) {
  if (share > 0.9995 && share < 1) return "over 99.9%";
  if (share < 0.0005 && share > 0) return "under 0.1%";
  return `${Number((100 * share).toFixed(share > 0.9 || share < 0.1 ? 1 : 0))}%`;
}

// A pair's probability is rounded, and only an answer makes it certain.
const chance = (probability) => percent(Math.min(Math.max(probability, 1e-6), 1 - 1e-6));

// The first items, and a button that says how many more there are and shows them.
function someOf(items, most, draw, holder = html("div", {})) {
  const next = (start) => {
    const end = start + (start ? 200 : most), rest = items.length - end;
    const drawn = items.slice(start, end).map(draw);
    fill(holder, {}, drawn);
    if (start) drawn[0].querySelector?.("a")?.focus();
    if (rest <= 0) return;
    const more = button(`Show more (${count(rest)} not shown)`, () => { place.remove(); next(end); }, { class: "more" });
    const place = holder.tagName === "TBODY" ? html("tr", {}, html("td", { colspan: 9 }, more)) : more;
    holder.append(place);
  };
  next(0);
  return holder;
}

function longTable(kind, titles, items, most, draw) {
  const whole = table(kind, titles, []);
  someOf(items, most, draw, whole.tBodies[0]);
  return whole;
}
