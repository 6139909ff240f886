"use strict";
// The user's text is only ever appended as text nodes.
const PAGE = 200;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const unpack = (item) => (Array.isArray(item) ? item.map(unpack) : item < 0 ? data.texts[-item - 1] : item);
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const pairs = unpack(data.pairs).map(([left, right, probability, status, support, against, agree, differ, rival, pros, cons]) => ({
  left, right, probability, status, support, against, agree, differ, rival, pros, cons,
  searched: folded([...left, ...right].join(" ")),
}));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const row = (left, right, number) =>
  html("tr", {}, html("td", {}, left), html("td", {}, right), html("td", { class: "number" }, number));
const percent = (share) => `${Math.round(100 * share)}%`;
const spell = ([head, relation, tail]) => `${head} —${relation}→ ${tail}`;

// Each entity at the edge, with its neighbours and values towards the middle, joined where they agree.
function picture(pair) {
  const [left, right] = [pair.left[1], pair.right[1]];
  const seenFrom = (label, [head, relation, tail]) => (head === label ? [relation, tail] : [`${relation} (inverse)`, head]);
  const levels = [
    ...pair.support.map(([a, b]) => [seenFrom(left, a), seenFrom(right, b), "same"]),
    ...pair.agree.map(([a, b]) => [a, b, "same"]),
    ...pair.differ.map(([a, b]) => [a, b, "missing"]),
    ...pair.against.map(([side, triple]) =>
      side === "left" ? [seenFrom(left, triple), null, "missing"] : [null, seenFrom(right, triple), "missing"]),
  ];
  const step = 34, height = Math.max(levels.length, 1) * step + 16;
  const lines = [], marks = [];
  const label = (text, x, y, anchor, extra = {}) => svg("text", { x, y, "text-anchor": anchor, ...extra },
    [...text].length > 26 ? `${[...text].slice(0, 25).join("")}…` : text, svg("title", {}, text));
  for (const [side, name] of ["left", "right"].entries()) {
    const at = (x) => (side ? 560 - x : x), anchor = side ? "start" : "end";
    marks.push(svg("circle", { class: name, cx: at(12), cy: height / 2, r: 9 }, svg("title", {}, pair[name][1])));
    levels.forEach((level, number) => {
      const y = (number + 0.5) * step + 8;
      if (!side) lines.push(svg("line", { class: level[2], x1: 255, x2: 305, y1: y, y2: y }));
      if (!level[side]) return;
      lines.push(svg("line", { class: name, x1: at(12), x2: at(90), y1: height / 2, y2: y }));
      lines.push(svg("line", { class: name, x1: at(90), x2: at(255), y1: y, y2: y }));
      marks.push(svg("circle", { class: name, cx: at(255), cy: y, r: 5 }));
      marks.push(label(level[side][1], at(246), y - 4, anchor), label(level[side][0], at(246), y + 12, anchor, { opacity: 0.6 }));
    });
  }
  const attributes = { class: "picture", viewBox: `0 0 560 ${height}`, role: "img", "aria-label": "Both neighbourhoods" };
  return svg("svg", attributes, ...lines, ...marks);
}

function explain(pair) {
  const values = ([a, b, , verdict, detail]) => row(a.join(": "), b.join(": "), detail ? `${verdict}: ${detail}` : verdict);
  const note = (text) => html("tr", {}, html("td", { colspan: 3 }, text));
  const section = (title, rows) => (rows.length ? [html("h4", {}, title), html("table", {}, ...rows)] : []);
  const absence = ([side, triple, chance]) =>
    row(side === "left" ? spell(triple) : "", side === "left" ? "" : spell(triple), `twin ${percent(chance)} likely`);
  byId("evidence").replaceChildren(
    html("h3", {}, html("span", { class: "left" }, pair.left[1]), " = ", html("span", { class: "right" }, pair.right[1])),
    html("p", { class: "line" }, `${pair.left[0]} = ${pair.right[0]}`),
    html("p", { class: "line" }, `Probability ${pair.probability.toFixed(3)}, ${pair.status}. `,
      pair.rival ? `Runner-up: ${pair.rival[0]} = ${pair.rival[1]}, ${pair.rival[2].toFixed(3)}.` : "No runner-up."),
    picture(pair),
    ...section("For", [...pair.pros.map(note), ...pair.agree.map(values), ...pair.support.map(([a, b, w]) => row(spell(a), spell(b), `+${w.toFixed(1)}`))]),
    ...section("Against", [...pair.cons.map(note), ...pair.differ.map(values), ...pair.against.map(absence)]),
  );
}

let found = [];

function showMore() {
  const rows = byId("rows");
  for (const pair of found.slice(rows.children.length, rows.children.length + PAGE)) {
    const line = rows.appendChild(row(pair.left[1], pair.right[1], pair.probability.toFixed(3)));
    line.tabIndex = 0;
    line.onclick = line.onfocus = () => {
      rows.querySelector(".chosen")?.classList.remove("chosen");
      line.classList.add("chosen");
      explain(pair);
    };
  }
  byId("more").hidden = rows.children.length === found.length;
}

function search() {
  const words = folded(byId("search").value).split(/\s+/), show = byId("show").value;
  found = pairs.filter((pair) =>
    (pair.status === "accepted") !== (show === "review") && words.every((word) => pair.searched.includes(word)));
  if (show === "doubtful") found.reverse();
  byId("rows").replaceChildren();
  byId("evidence").replaceChildren();
  byId("count").textContent = `${found.length.toLocaleString("en")} ${found.length === 1 ? "pair" : "pairs"}`;
  showMore();
  byId("rows").firstChild?.click();
}

byId("search").oninput = byId("show").onchange = search;
byId("more").onclick = showMore;
search();
