// A pair: why it was accepted or not, what each piece of evidence did, and its rivals.
const CHANNELS = {
  neighbours: "Neighbours that are linked",
  diffusion: "Place among the linked entities",
  profile: "Kinds of relations and fields",
  values: "All values taken together",
  names: "The names as a whole",
  spelling: "The spelling of the names",
};
const MOST_POINTS = Math.log(1e6);

const rivalsOf = (data, { left, right }) =>
  [left, right].flatMap((end) => data.pairsOf(end)).filter((pair) => pair.left !== left || pair.right !== right)
    .sort((a, b) => isLink(b) - isLink(a) || b.probability - a.probability);

function outcome(data, pair) {
  const { cut, least, record, rival: faint } = source.summary, mark = markOf(pair), p = pair.probability;
  const asked = percent(record.settings.min_precision);
  if (pair.status === "seed") return "You gave this as a known link, so it was not judged.";
  if (pair.status === "identical") return "Linked, and no news: both ends have the same IRI.";
  if (mark === "yes" && p === 1) return "Accepted, because the answer was yes.";
  if (mark === "no" && !p) return "Not accepted, because the answer was no.";
  if (pair.status === "accepted") return `Accepted: it is ${chance(p)} likely, and links down to ${percent(cut)} keep the expected share of right ones at ${asked} or more.`;
  const rival = rivalsOf(data, pair)[0], excludes = rival && areRivals([rival.left, rival.right], [pair.left, pair.right]);
  const other = rival && pairLink(rival, data.title(rival.left === pair.left ? rival.right : rival.left));
  if (excludes && isLink(rival)) return ["Not accepted: one of the two is linked to ", other, ", and may have only one partner."];
  if (![pair.left, pair.right].every((end) => data.entity(end).wanted)) return "Not judged: one of the two only describes other entities, or was left out of the run.";
  if (p === null) return `Not accepted: it was never a serious candidate${faint ? `, at less than ${percent(faint)}` : ""}.`;
  if (data.notes.ofPair(pair.left, pair.right).some((note) => note.text.startsWith("possible look-alike"))) {
    return `Not accepted: at ${chance(p)}, it is held back as a possible look-alike.`;
  }
  if (p > least) return `Not accepted: it is ${chance(p)} likely, and taking such pairs would bring the expected share of right links below ${asked}.`;
  return [`Not accepted: it is ${chance(p)} likely, and a link needs more than ${percent(least)}.`,
    rival?.probability >= Math.max(0.8 * p, 0.1) && [" It competes with ", other, ` (${chance(rival.probability)}).`]];
}

function pieceName([channel, field]) {
  if (!field) return CHANNELS[channel] ?? `Similarity by ${channel}`;
  const [left, right = left] = localName(field).split(" = ");
  if (left === OWN_NAME && left === right) return "The name, word by word";
  return left === right ? `Field ${left}` : `Fields ${left} and ${right}`;
}

function weightsChart(data, pair) {
  const [found] = data.weights.ofPair(pair.left, pair.right);
  if (!found) {
    return remark(source.isServed ? "The weights are not at hand: the matcher is busy, or this run has none. Reload to try again."
      : ["This page holds no weights for this pair. ", code("geea review RUN"), " works them out for any pair."]);
  }
  const [start, ...pieces] = data.pieces.map((piece, at) => ({ name: pieceName(piece), points: found.tenths[at] / 10 }));
  const own = pieces.reduce((sum, piece) => sum + piece.points, start.points), p = pair.probability;
  const active = pieces.filter((piece) => piece.points).sort((a, b) => b.points - a.points);
  const rows = [{ ...start, name: "Before any evidence" }, ...active];
  const scale = 50 / Math.max(...rows.map((row) => Math.abs(row.points)), 5);
  const bar = (points) => html("div", { class: "bar" }, html("i", {
    class: points > 0 ? "sure" : "no", style: `width:${scale * Math.abs(points)}%;left:${50 + scale * Math.min(points, 0)}%` }));
  const total = (name, text) => html("tr", { class: "total" }, html("td", { colspan: 2 }, name), html("td", {}, text));
  return [
    table("weights", ["Evidence", "Against · for", "Points"], [
      rows.map(({ name, points }) => cells(name, bar(points), signed(points))),
      total(`By this evidence alone: ${percent(1 / (1 + Math.exp(-Math.min(own, MOST_POINTS))))}`, signed(own)),
      p !== null && pair.status !== "seed" && total("Given the rivals, how many have a partner at all, look-alikes and answers", markOf(pair) ? percent(p) : chance(p)),
    ]),
    legend(["sure", "speaks for the pair"], ["no", "speaks against it"]),
    remark("0 points is an even chance, +3 is 95% and −3 is 5%. A field's points correct what it has already added to all values together, so a field that differs can still gain some.",
      active.length < pieces.length && ` ${counted(pieces.length - active.length, "other piece")} of evidence had no effect.`),
  ];
}

function pairsTable(data, pairs) {
  const row = (pair) => cells(pairLink(pair, data.title(pair.left)), data.title(pair.right), badge(pair));
  const { rival } = source.summary;
  return [
    pairs.length ? longTable("list", [sideTag(0), sideTag(1), "State and probability"], pairs, 5, row) : paragraph("None."),
    rival && remark(`Of the candidates below ${percent(rival)}, this page holds only each entity's best.`),
  ];
}

function pairDetails(data, pair) {
  const notes = data.notes.ofPair(pair.left, pair.right);
  return [
    recordsTable(data, pair.left, pair.right),
    html("p", { class: "outcome" }, badge(pair), " ", outcome(data, pair)),
    notes.map((note) => notice(note.supports ? "For: " : "Against: ", note.text)),
    html("div", { class: "halves" },
      section("What the evidence added or took away", weightsChart(data, pair)),
      neighbourhood(data, pair.left, pair.right),
      section("Rivals", pairsTable(data, rivalsOf(data, pair)))),
  ];
}

async function pairView(parameters) {
  const [left, right] = [Number(parameters.left), Number(parameters.right)], data = await source.about(left, right);
  if (sideOf(left) >= sideOf(right)) throw Error("a pair is a left and a right entity");
  const pair = data.pair(left, right);
  return [
    heading("Are these the same?"),
    pair.status !== "seed" && answerBar(pair, () => show(false)),
    pairDetails(data, pair),
    isLink(pair) && paragraph(link("cluster", { entity: left }, "The cluster of this link")),
  ];
}
