// The opening: what was compared, what came out, how far that was checked, and what to do next.
function sideName(side) {
  const { files } = source.summary, own = SIDES[side] ?? `source ${side + 1}`;
  if (!files[side]) return `the ${own} graph`;
  return files.filter((file) => file === files[side]).length > 1 ? `${files[side]} (${own})` : files[side];
}
const sideTag = (side) => html("span", { class: `side ${SIDES[side]}` }, sideName(side));
const range = ({ low, high }) => `${percent(low)} to ${percent(high)}`;

function howChecked() {
  const { estimates: { precision, recall, audit }, seeds, metrics, links } = source.summary.record;
  const lines = [];
  if (metrics.precision !== undefined) {
    lines.push(`Against true links that the run did not see, ${percent(metrics.precision)} of the links are right, and they hold ${percent(metrics.recall)} of the true ones.`);
  }
  if (audit) {
    lines.push(`A person checked ${counted(audit.answered, "link")} drawn at random and found ${count(audit.right)} right. So most likely ${range(audit.precision)} of all are right.`);
  }
  if (precision) {
    lines.push(`Judging by your ${counted(seeds.total, "known link")}, about ${percent(precision.value)} of the new links are right (most likely ${range(precision)}), and about ${percent(recall.value)} of all links were found. This holds if the known links are no easier than the rest.`);
  }
  if (lines.length) return lines.map((line) => paragraph(line));
  if (!links) return notice("No pair was sure enough to be linked. Answers to the questions, or some known links, give the run something to start from.");
  const why = seeds.total ? "Your known links are too few or too easy to check it by." : "You gave no known links to check it by.";
  return notice(html("b", {}, "Not checked yet. "), `“Sure” is the program's own opinion. ${why} `, link("review", { only: "audit" }, "Check a random sample"), " to measure it.");
}

function nextStep() {
  const open = source.questions.length, action = (view, text) => html("a", { class: "button main", href: address(view) }, text);
  const finish = link("threshold", {}, "choose how strict to be and download the links");
  if (!open) return [paragraph("No question is open. The last step is to ", finish, "."), source.undoable > 0 && saving()];
  return [
    paragraph(action("review", `Answer ${counted(open, "question")}`)),
    paragraph("They are the pairs on which your answer helps most, and you may stop at any time. Or ", finish, " now."),
  ];
}

function overview() {
  const { counts, record, starts, whole, errors, made } = source.summary, lists = listTitles();
  const tile = (name) =>
    html("a", { class: `tile ${name}`, href: address("list", { name }) },
      html("b", {}, count(counts[name])), lists[name][0], html("small", {}, lists[name][1]));
  const size = (side) => counted(starts[side + 1] - starts[side], "entity", "entities");
  const others = ["seeds", "identical", "unlinked-left", "unlinked-right"].filter((name) => counts[name]);
  const held = record.look_alikes;
  return [
    heading(`${counted(record.links, "new link")} between `, sideTag(0), " and ", sideTag(1)),
    paragraph("On the left is ", sideTag(0), `, with ${size(0)}. On the right is `, sideTag(1), `, with ${size(1)}. `,
      "A link says that two of them are the same thing.",
      record.links > 0 && ` The program expects ${errors < 0.5 ? "fewer than one" : `about ${count(errors)}`} of its links to be wrong.`),
    !whole && notice("This run is too large for one file, so this page holds only its most doubtful links. ", code("geea review RUN"), " shows and searches all of it."),
    html("div", { class: "tiles" }, ["sure", "look", "possible", ...(counts.held ? ["held"] : [])].map(tile)),
    section("How far this was checked", howChecked()),
    section("Next step", nextStep()),
    held.length > 0 && section("Held back as possible look-alikes",
      remark("These pairs are much alike, but many differ in the same way, as two sizes of one product would. One answer speaks for all of its kind."),
      someOf(held, 4, (kind) => html("li", {}, `${counted(kind.pairs, "pair")} where ${kind.differences}`), html("ul", {}))),
    section("Everything else", html("div", { class: "tiles" }, others.map(tile)),
      paragraph(link("list", { name: "clusters" }, "Clusters"), " · ",
        link("list", { name: "answers" }, counted(source.marks.size, "answer")), " · ",
        link("list", { name: "made" }, counted(made, "synthesised entity", "synthesised entities")), " · ",
        link("details", {}, "Details of the method"))),
  ];
}
