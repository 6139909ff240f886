// How strict to be: a control on the curve of precision against the number of links.
function precisionCurve(width) {
  const { curve, record, errors } = source.summary, [left, right, top, bottom] = [52, width - 28, 14, 200];
  const precisionAt = (step) => 1 - curve.errors[step] / Math.max(curve.links[step], 1);
  const most = Math.max(curve.links[0], 1), lowest = Math.min(Math.floor(50 * precisionAt(0)) / 50, 0.98);
  const x = (links) => left + ((right - left) * links) / most, y = (share) => top + ((bottom - top) * (1 - share)) / (1 - lowest);
  const points = curve.links.map((links, step) => `${x(links)},${y(precisionAt(step))}`);
  const marker = svg("circle", { class: "chosen", r: 7 }), shares = [0, 0.25, 0.5, 0.75, 1];
  const chart = svg("svg", { class: "curve", viewBox: `0 0 ${width} 242`, width, role: "img", "aria-label": "The expected share of right links falls as more are taken" },
    shares.map((share) => lowest + share * (1 - lowest)).map((share) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(share), y2: y(share) }),
      svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share))]),
    shares.map((share) => svg("text", { x: x(share * most), y: bottom + 17, "text-anchor": "middle" }, count(share * most))),
    svg("text", { x: (left + right) / 2, y: 237, "text-anchor": "middle" }, "links taken, the likeliest first"),
    svg("line", { class: "requested", x1: x(record.links), x2: x(record.links), y1: top, y2: bottom }),
    svg("polyline", { class: "expected", points: [...points, `${x(0)},${y(1)}`].join(" ") }),
    marker);
  const stepAt = (event) => {
    const wanted = ((event.clientX - chart.getBoundingClientRect().left - left) / (right - left)) * most;
    return curve.links.reduce((best, links, step) => (Math.abs(links - wanted) <= Math.abs(curve.links[best] - wanted) ? step : best), 0);
  };
  const move = (step) => fill(marker, { cx: x(curve.links[step]), cy: y(precisionAt(step)) }, []);
  return { chart, stepAt, move, current: `${counted(record.links, "link")}, with about ${count(errors)} wrong` };
}

function thresholdView(parameters) {
  const { curve, record, whole, least, cut } = source.summary, last = curve.precision.length - 1;
  const stepOf = (precision) => curve.precision.findLastIndex((own, step) => !step || own <= precision + 1e-9);
  const { chart, stepAt, move, current } = precisionCurve(Math.min(byId("view").clientWidth, 760));
  const chosen = stepOf(Number(parameters.precision ?? record.settings.min_precision));
  // Below the precision of all pairs together, nothing changes.
  const first = Math.min(curve.links.lastIndexOf(curve.links[0]), chosen, stepOf(record.settings.min_precision), last - 1);
  const slider = html("input", { id: "precision", type: "range", min: first, max: last, value: chosen });
  const figures = html("div", { class: "tiles", "aria-live": "polite" }), command = code("");
  const draw = () => {
    const step = Number(slider.value), tile = (figure, text) => html("p", { class: "tile" }, html("b", {}, figure), text);
    move(step);
    slider.setAttribute("aria-valuetext", percent(curve.precision[step]));
    figures.replaceChildren(
      tile(percent(curve.precision[step]), "or more should be right"), tile(count(curve.links[step]), "links are taken"),
      tile(count(curve.errors[step]), "are expected to be wrong"),
      tile(curve.links[step] ? percent(curve.lowest[step]) : "none", "is the least likely of them"));
    command.textContent = `geea export RUN links.xlsx --min-precision ${curve.precision[step]}`;
  };
  const remember = () => history.replaceState(null, "", address("threshold", { precision: curve.precision[slider.value] }));
  const drag = (event) => {
    if (!event.buttons) return;
    slider.value = stepAt(event);
    draw();
  };
  fill(slider, { oninput: draw, onchange: remember }, []);
  fill(chart, { onpointerdown: drag, onpointermove: drag, onpointerup: remember }, []);
  draw();
  const save = attempt(async () => download("links.tsv", await source.links(Number(slider.value))));
  return [
    heading("How strict should the links be?"),
    paragraph(`The run's own cut asks for ${percent(record.settings.min_precision)} right links. It takes ${current}`,
      cut !== null && `, down to a probability of ${percent(cut)}`, `. No cut takes a pair that is ${percent(least)} likely or less.`),
    chart,
    legend(["expected", "expected share of right links"], ["chosen", "your choice"], ["requested", "the run's own cut"]),
    html("label", { class: "slider" }, "Share of right links to ask for", slider),
    figures,
    paragraph(whole ? button("Download these links", save, { class: "main" }) : "This page holds too few of the links to download them.",
      whole && !source.isServed && source.undoable > 0 && " The file also follows your answers on this page, which the figures do not."),
    paragraph("The same links for other tools: ", command, source.undoable > 0 && " (on the new run, to include your answers)"),
    section("How far these figures were checked", howChecked()),
  ];
}
