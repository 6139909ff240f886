// The lists and the search's results, fifty at a time.
function listTitles() {
  const { sure, possible } = source.summary;
  const unlinked = (side) => [`unlinked in ${sideName(side)}`, "No partner was accepted."];
  return {
    sure: ["sure links", `Accepted, and at least ${percent(sure)} likely.`],
    look: ["links that need a look", `Accepted, but less than ${percent(sure)} likely.`],
    possible: ["possible links", `Not accepted, but at least ${percent(possible)} likely.`],
    held: ["pairs held back", "Much alike, but they may be look-alikes."],
    seeds: ["known links", "You gave these as seeds."],
    identical: ["links of equal ids", "Both ends have the same IRI."],
    "unlinked-left": unlinked(0),
    "unlinked-right": unlinked(1),
    clusters: ["clusters", "Entities that links join. The largest and least sure come first."],
    answers: ["answers", "The latest comes first. Open a pair to change its answer."],
    made: ["synthesised entities", source.isServed
      ? "Counterparts that geea synthesize invented in this run's folder."
      : "Counterparts that geea synthesize invented in this run's folder. geea review shows any that are newer than this page."],
  };
}

const entityLink = (data, entity, text = data.title(entity)) => link("entity", { entity }, text);
const pairLink = ({ left, right }, ...children) => link("pair", { left, right }, children);

function badge(pair) {
  const mark = markOf(pair), sure = pair.probability >= source.summary.sure;
  const [kind, text] = mark ? [{ yes: "sure", no: "no", unsure: "look" }[mark], `answered ${mark}`] : {
    seed: ["sure", "known link"],
    identical: ["sure", "same id"],
    accepted: [sure ? "sure" : "look", `${sure ? "linked" : "linked, needs a look"}, ${chance(pair.probability)}`],
    open: ["possible", `not linked, ${chance(pair.probability)}`],
    unscored: ["possible", "not linked"],
  }[pair.status];
  return html("span", { class: `badge ${kind}` }, text);
}

// An entity's links, or else its best candidate.
function partners(data, entity) {
  const pairs = data.pairsOf(entity), shown = pairs.filter((pair) => isLink(pair) || markOf(pair));
  const line = (pair) => html("div", {}, badge(pair), " ", pairLink(pair, data.title(partnerIn(pair, entity))));
  if (shown.length) return someOf(shown, 3, line);
  return [html("span", { class: "badge possible" }, "unlinked"), pairs.length > 0 &&
    [" best candidate: ", pairLink(pairs[0], data.title(partnerIn(pairs[0], entity))), ` (${chance(pairs[0].probability)})`]];
}

function paged(view, parameters, { total, held }, content) {
  const page = Number(parameters.page ?? 0), end = Math.min((page + 1) * PAGE, held);
  const turn = (text, to) => html("a", { class: "button", href: address(view, { ...parameters, page: to }) }, text);
  return [
    held < total && notice(`This page holds ${count(held)} of them. `, code("geea review RUN"), " shows all."),
    page * PAGE < held && [content, html("p", { class: "row" }, `Showing ${count(page * PAGE + 1)} to ${count(end)} of ${count(total)}.`,
      page > 0 && turn("Previous", page - 1), end < held && turn("Next", page + 1))],
  ];
}

async function listView(parameters) {
  const { name } = parameters, [title, meaning] = listTitles()[name] ?? [];
  const found = await source.list(name, Number(parameters.page ?? 0)), { data, items } = found;
  const [titles, draw] = {
    unlinked: [["Entity", "State"], ([entity]) => cells(entityLink(data, entity), partners(data, entity))],
    clusters: [["Cluster", "Members"], ([entity]) =>
      cells(link("cluster", { entity }, data.title(entity)), count(data.members.where("cluster", entity).length))],
    made: [["Invented entity", "New in"], ([number]) => {
      const [made] = data.made.where("made", number);
      return cells(link("made", { number }, madeTitle(data, made)), sideTag(made.side));
    }],
  }[name.split("-")[0]] ?? [[sideTag(0), sideTag(1), "State and probability"], ([left, right]) =>
    cells(pairLink({ left, right }, data.title(left)), data.title(right), badge(data.pair(left, right)))];
  return [heading(`${count(found.total)} ${title}`), remark(meaning), paged("list", parameters, found, table("list", titles, items.map(draw)))];
}

async function searchView(parameters) {
  const query = parameters.q ?? "", words = wordsOf(query), other = parameters.with && Number(parameters.with);
  const found = await source.search(query, Number(parameters.page ?? 0)), { data } = found;
  const comparing = parameters.with && (await source.about(other)).title(other);
  const row = ([entity]) => {
    const title = squashed(data.title(entity)), missing = words.filter((word) => !title.includes(word));
    const hits = data.fields(entity).flatMap(({ label, texts }) =>
      texts.filter((text) => missing.some((word) => squashed(text).includes(word))).map((text) => [label, text]));
    const [left, right] = [entity, other].sort((a, b) => a - b);
    return cells(
      [entityLink(data, entity), html("small", {}, sideTag(sideOf(entity)), " ", data.entity(entity).id),
        someOf(hits, 2, ([label, text]) => html("small", {}, `${label}: ${shortened(text, 160)}`))],
      comparing && sideOf(entity) !== sideOf(other) ? pairLink({ left, right }, "Compare") : partners(data, entity));
  };
  return [
    heading(query.trim() ? `${counted(found.total, "entity", "entities")} for “${query}”` : "Search"),
    comparing && notice(`Search for the entity to compare “${comparing}” with.`),
    !source.summary.whole && notice("Only the entities on this page are searched. ", code("geea review RUN"), " searches all."),
    !found.total && remark("The search looks for all of your words in every entity's title, id and values, linked or not. Case, accents and punctuation do not matter."),
    paged("search", parameters, found, table("list", ["Entity", "State"], found.items.map(row))),
  ];
}
