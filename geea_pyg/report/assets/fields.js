// Two records side by side, with their differences marked.
// By the Level of run/reasons.py.
const VERDICTS = [
  ["same", "same"], ["near", "spelt differently"], ["near", "close"], ["near", "one says more"], ["differs", "one digit apart"],
  ["near", "in another column"], ["near", "partly alike"], ["differs", "differ"],
];
const OWN_NAME = "(name)";
const WORD = /([\p{L}\p{N}\p{M}]+)/u;

// The words that the other side lacks are marked. A code counts as there if it is only punctuated differently.
function marked(text, others) {
  const words = new Set(others.flatMap((other) => other.split(WORD).map(squashed)));
  const chunks = new Set(others.flatMap((other) => other.split(/\s+/).map(squashed)));
  return text.split(/(\s+)/).map((chunk) => chunks.has(squashed(chunk)) ? chunk :
    chunk.split(WORD).map((part, at) => (at % 2 && !words.has(squashed(part)) ? html("mark", {}, part) : part)));
}

function fieldCell(field, others) {
  if (!field) return html("small", {}, "no such field");
  const line = (text) => html("div", { class: "value" }, others ? marked(text, others) : text);
  return [html("small", { title: field.id }, field.label), someOf(field.texts, 12, line)];
}

// Each field beside the one that it corresponds to most strongly, and then the others alone.
function sideBySide(sides, verdicts) {
  const open = sides.map((fields) => new Set(fields)), rows = [];
  const join = (by, ...keys) => {
    const both = keys.map((key, side) => [...open[side]].find((field) => field[by] === key));
    if (both.every(Boolean)) rows.push(both), both.forEach((field, side) => open[side].delete(field));
  };
  for (const keys of source.summary.fields) join("id", ...keys);
  for (const verdict of verdicts) join("label", verdict.left_key, verdict.right_key);
  for (const { label } of sides[0]) join("label", label, label);
  return [...rows, ...[...open[0]].map((field) => [field, null]), ...[...open[1]].map((field) => [null, field])];
}

function verdictOn(left, right, verdicts) {
  if (!left || !right) return ["", "one side only"];
  const [x, y] = [left, right].map(({ texts }) => texts.map((text) => text.trim().toLowerCase()).sort().join("\n"));
  if (x === y) return VERDICTS[0];
  const found = VERDICTS[verdicts.find((row) => row.left_key === left.label && row.right_key === right.label)?.level];
  if (found === VERDICTS[0] && left.texts.length + right.texts.length > 2) return ["near", "some the same"];
  return found ?? ["near", "not the same"];
}

function recordsTable(data, left, right) {
  const verdicts = data.verdicts.ofPair(left, right);
  const row = (both) => {
    const [kind, text] = verdictOn(...both, verdicts), isMarked = kind && kind !== "same";
    const [x, y] = both.map((field, side) => fieldCell(field, isMarked && both[1 - side].texts));
    return cells(x, y, html("span", { class: `badge ${kind}` }, text));
  };
  const head = (entity) => [sideTag(sideOf(entity)), html("div", { class: "title" }, entityLink(data, entity)), html("small", {}, data.entity(entity).id)];
  // Where the matcher compared an entity's own name, that is a field too.
  const sides = [left, right].map((entity, side) => {
    const isCompared = verdicts.some((verdict) => verdict[`${SIDES[side]}_key`] === OWN_NAME);
    return [...(isCompared ? [{ id: OWN_NAME, label: OWN_NAME, texts: [data.title(entity)] }] : []), ...data.fields(entity)];
  });
  const isEmpty = (field) => !field.texts.some(Boolean);
  const rows = sideBySide(sides.map((fields) => fields.filter((field) => !isEmpty(field))), verdicts);
  // Some graphs say only which fields an entity has.
  const empty = sides.map((fields) => fields.filter(isEmpty).map((field) => field.label).join(", "));
  const records = longTable("records", [head(left), head(right), "Compared"], rows, 30, row);
  const names = (own, side) => [html("small", {}, "fields without a value"), marked(own, [empty[1 - side]])];
  if (empty.some(Boolean)) records.append(html("tbody", {}, cells(...empty.map(names), null)));
  return [
    records,
    rows.length || empty.some(Boolean) ? html("p", { class: "legend" }, html("span", {}, html("mark", {}, "Marked"), " words are not in the field beside them."))
      : remark("Neither has any values."),
  ];
}

const recordTable = (data, entity) =>
  longTable("record", ["Field", "Value"], data.fields(entity), 50, ({ label, texts }) =>
    cells(label, someOf(texts, 12, (text) => html("div", { class: "value" }, text))));
