// One entity, one cluster, and one synthesised entity.
async function entityView(parameters) {
  const entity = Number(parameters.entity), data = await source.about(entity);
  const pairs = data.pairsOf(entity), neighbours = [...data.neighbours(entity)], isLinked = pairs.some(isLink);
  return [
    heading(data.title(entity)),
    remark(sideTag(sideOf(entity)), " ", data.entity(entity).id),
    html("div", { class: "outcome" }, partners(data, entity)),
    !isLinked && !data.entity(entity).wanted && remark("It only describes other entities, or was left out of the run, so no partner was sought."),
    paragraph(link("search", { with: entity }, "Compare with any other entity"), isLinked && [" · ", link("cluster", { entity }, "Its cluster")]),
    section("Its record", data.fields(entity).length ? recordTable(data, entity) : paragraph("It has no values.")),
    section("Its links and candidates", pairsTable(data, pairs)),
    neighbours.length > 0 && section(counted(neighbours.length, "neighbour"),
      longTable("record", ["Relation", "Neighbour"], neighbours, 20, ([other, relations]) => cells(relations.join(", "), entityLink(data, other)))),
  ];
}

async function clusterView(parameters) {
  const entity = Number(parameters.entity), data = await source.cluster(entity), [own] = data.members.where("entity", entity);
  if (!own) return [heading(data.title(entity)), paragraph("It is in no cluster, as it has no link. ", entityLink(data, entity, "See its candidates"), ".")];
  const members = data.members.where("cluster", own.cluster);
  const links = members.flatMap((member) => data.pairs.where("left", member.entity)).filter(isLink);
  const card = (member) => html("section", {},
    html("h2", {}, entityLink(data, member.entity)),
    remark(sideTag(sideOf(member.entity)), ` ${data.entity(member.entity).id}; belongs here with probability ${percent(member.probability)}`),
    data.fields(member.entity).length > 0 && recordTable(data, member.entity));
  return [
    heading(`Cluster of ${data.title(own.cluster)}`),
    paragraph(`${counted(members.length, "entity", "entities")} are taken to be the same thing.`),
    someOf(members, 12, card, html("div", { class: "halves" })),
    section("The links that join them", pairsTable(data, links)[0]),
  ];
}

const madeTitle = (data, made) => (made.source === null ? made.id : data.title(made.source));

async function madeView(parameters) {
  const number = Number(parameters.number), data = await source.made(number), [made] = data.made.where("made", number);
  if (!made) throw Error("this run has no such synthesised entity");
  const row = ({ key, other, inverse, probability, provenance }) => cells(
    [html("small", {}, inverse ? `is ${localName(key)} of` : localName(key)), other === null ? "has some value" : entityLink(data, other)],
    localName(provenance), percent(probability));
  return [
    heading(madeTitle(data, made)),
    notice("This entity is invented: it is what ", made.source === null ? "a typical entity" : entityLink(data, made.source),
      " might look like in ", sideTag(made.side), ". None of its facts is in your data."),
    remark(`${made.id}, in the folder ${made.folder}`),
    longTable("list", ["Invented fact", "Where it comes from", "Probability"], data.facts.where("made", number), 50, row),
  ];
}
