// Questions, answered by keyboard or by button.
const ASKED_BECAUSE = {
  pattern: "Many pairs differ in just this way, and your answer speaks for them all.",
  doubt: "The program cannot decide this one.",
  audit: "This link was drawn at random, to measure how many are right.",
};
const KEYS = { y: "yes", n: "no", u: "unsure", z: "undo" };

function answerBar(pair, answered, undone = ([left, right]) => go(address("pair", { left, right }))) {
  const act = (name) => attempt(async () => {
    if (name === "undo") return undone(await source.undo());
    await source.answer(pair.left, pair.right, name);
    return answered();
  });
  const own = ([key, name]) => button([name[0].toUpperCase() + name.slice(1), " ", html("kbd", {}, key.toUpperCase())], act(name), {
    id: `answer-${name}`, class: name, "aria-keyshortcuts": key, disabled: name === "undo" ? !source.undoable : !pair,
    "aria-pressed": name !== "undo" && String(Boolean(pair) && markOf(pair) === name) });
  return html("div", { class: "answers", role: "group", "aria-label": "Your answer" }, Object.entries(KEYS).map(own));
}

function saving() {
  if (!source.isServed) {
    return [
      paragraph(button("Download the answers", () => download("answers.tsv", source.answersTable()), { class: "main" })),
      paragraph("They are kept in this browser only. To apply them, run your ", code("geea align"), " command again with ",
        code("--review answers.tsv"), ". With ", code("geea review RUN"), " instead of this file, each answer takes effect at once."),
    ];
  }
  const write = attempt(async (event) => {
    event.target.textContent = "Writing…";
    await source.finish().finally(() => (event.target.textContent = "Write the new run"));
    await show(false);
  });
  return source.written ? notice("The new run is in ", code(source.written), ".")
    : [paragraph(button("Write the new run", write, { class: "main" })), paragraph("Each answer is saved at once in ", code(source.journal), ".")];
}

function auditChart() {
  const { audits } = source, more = link("review", { only: "audit" }, "Answer only random checks");
  if (!audits.length) return paragraph("Every fifth question is a link drawn at random. Those answers measure how many links are right. ", more, ".");
  const last = audits.at(-1), step = Math.ceil(audits.length / 6);
  const shown = audits.filter((_, at) => (audits.length - 1 - at) % step === 0);
  const row = ({ answered, right, precision }) => cells(`${count(right)} of ${count(answered)} right`,
    html("div", { class: "bar scale" }, html("i", { class: "chosen", style: `left:${100 * precision.low}%;width:${100 * (precision.high - precision.low)}%` })),
    range(precision));
  return [
    paragraph(`Most likely ${range(last.precision)} of the links are right. Each random check narrows this. `, more, "."),
    table("weights audit", ["Random checks", "0% to 100%", "Interval"], shown.map(row)),
    legend(["chosen", `the 95% interval${step > 1 ? `, after every ${step} checks` : ""}`]),
  ];
}

function progress() {
  const { links } = source.summary.record;
  return [
    `${counted(source.marks.size, "answer")}, ${counted(source.questions.length, "question")} in the queue`,
    source.isServed && `, ${counted(links, "link")}`, source.scoring ? ". Scoring your answers in…" : ".",
    source.problem && notice(source.isServed && "Your answers are saved, but could not be scored in: ", source.problem),
  ];
}

function showProgress() {
  const place = byId("progress");
  place?.replaceChildren(fill(html("div", {}), {}, progress()));
}

async function reviewView({ only, left, right }) {
  const queue = source.questions.filter(([, , reason]) => !only || reason === only), kind = only ? { only } : {};
  // After an undo, that pair comes back first, whatever the queue now holds.
  const back = left && [Number(left), Number(right)];
  const question = back ? queue.find((own) => pairKey(own[0], own[1]) === pairKey(...back)) ?? back : queue[0];
  const data = question && (await source.about(question[0], question[1])), pair = data?.pair(question[0], question[1]);
  const next = (parameters) => {
    history.replaceState(null, "", address("review", parameters));
    return show();
  };
  return [
    heading(pair ? "Are these the same?" : "No question is left"),
    html("div", { class: "soft", id: "progress", "aria-live": "polite" }, progress()),
    pair && remark(ASKED_BECAUSE[question[2]] ?? "You took back your answer on this pair."),
    answerBar(pair, () => next(kind), ([x, y]) => next({ ...kind, left: x, right: y })),
    pair && pairDetails(data, pair),
    only && paragraph(link("review", {}, "Back to all questions")),
    html("div", { class: "halves" }, source.isServed && section("How many links are right?", auditChart()), section("When you are done", saving())),
  ];
}
