// The two neighbourhoods of a pair, joined where neighbours are linked with each other.
const PICTURED = 10;

function neighbourRows(data, left, right) {
  const sides = [data.neighbours(left), data.neighbours(right)], joined = [];
  for (const x of sides[0].keys()) {
    for (const pair of data.pairsOf(x)) {
      if (sides[1].has(pair.right) && pair.probability > 0.5 && markOf(pair) !== "no") joined.push([x, pair.right]);
    }
  }
  const [xs, ys] = sides.map((own, side) => {
    const taken = new Set(joined.map((ends) => ends[side]));
    return [...own.keys()].filter((entity) => !taken.has(entity));
  });
  const alone = Array.from({ length: Math.max(xs.length, ys.length) }, (_, at) => [xs[at], ys[at]]);
  const row = (isJoined) => (ends) => ({ isJoined, ends, relations: ends.map((end, side) => sides[side].get(end)?.join(", ")) });
  return { rows: [...joined.map(row(true)), ...alone.map(row(false))], joined: joined.length, sizes: sides.map((own) => own.size) };
}

function picture(data, pair, rows) {
  const width = Math.min(byId("view").clientWidth, 548), step = 38, height = rows.length * step + 8;
  const inner = width / 2 - 18, letters = Math.floor((inner - 44) / 7), parts = [];
  const label = (text, attributes) => {
    const isWide = /[\u2e80-\uffff]/.test(text);
    return svg("text", attributes, shortened(text, isWide ? Math.floor(letters / 1.8) : letters), svg("title", {}, text));
  };
  for (const [side, name] of SIDES.entries()) {
    const at = (x) => (side ? width - x : x), anchor = { x: at(inner - 9), "text-anchor": side ? "start" : "end" };
    rows.forEach(({ isJoined, ends, relations }, number) => {
      const y = (number + 0.5) * step + 4;
      if (ends[side] === undefined) return;
      if (isJoined && !side) parts.push(svg("line", { class: "joined", x1: inner, x2: width - inner, y1: y, y2: y }));
      parts.push(
        svg("polyline", { class: name, points: `${at(9)},${height / 2} ${at(36)},${y} ${at(inner)},${y}` }),
        svg("circle", { class: name, cx: at(inner), cy: y, r: 4 }),
        label(data.title(ends[side]), { ...anchor, y: y - 5 }),
        label(relations[side], { ...anchor, y: y + 13, class: "soft" }));
    });
    parts.push(svg("circle", { class: name, cx: at(9), cy: height / 2, r: 8 }, svg("title", {}, data.title(pair[side]))));
  }
  return svg("svg", { class: "picture", viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": "Both neighbourhoods; the table below lists them" }, parts);
}

function neighbourhood(data, left, right) {
  const { rows, joined, sizes } = neighbourRows(data, left, right);
  if (!rows.length) return null;
  const cell = ({ ends, relations }, side) => ends[side] !== undefined && [html("small", {}, relations[side]), entityLink(data, ends[side])];
  const row = (own) => cells(cell(own, 0), cell(own, 1), own.isJoined ? pairLink({ left: own.ends[0], right: own.ends[1] }, badge(data.pair(...own.ends))) : "unrelated");
  return section("Neighbours",
    paragraph(`The left one has ${counted(sizes[0], "neighbour")} and the right one ${count(sizes[1])}, with ${counted(joined, "likely link")} between them.`,
      rows.length > PICTURED && ` The picture shows ${PICTURED} of ${count(rows.length)} rows.`),
    picture(data, [left, right], rows.slice(0, PICTURED)),
    legend(["left", sideName(0)], ["right", sideName(1)], ["sure", "likely the same"]),
    html("details", {}, html("summary", {}, "All neighbours"), longTable("records", [sideTag(0), sideTag(1), "Compared"], rows, 50, row)));
}
