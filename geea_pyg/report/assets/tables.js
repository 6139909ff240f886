// The columns that excerpt.py writes, and what the views ask of them.
class Table {
  constructor(columns = {}) {
    this.columns = columns;
    this.indices = {};
  }

  row(at) {
    return Object.fromEntries(Object.entries(this.columns).map(([name, column]) => [name, column[at]]));
  }

  // A column is indexed when it is first asked for, so that a large page opens at once.
  where(name, value) {
    if (!this.indices[name]) {
      const index = (this.indices[name] = new Map());
      this.columns[name]?.forEach((key, at) => index.get(key)?.push(at) ?? index.set(key, [at]));
    }
    return (this.indices[name].get(value) ?? []).map((at) => this.row(at));
  }

  ofPair(left, right) {
    return this.where("left", left).filter((row) => row.right === right);
  }
}

class Excerpt {
  constructor({ keys, relations, pieces, ...tables }) {
    Object.assign(this, { keys, relations, pieces });
    const names = "entities values edges pairs verdicts notes weights members made facts";
    for (const name of names.split(" ")) this[name] = new Table(tables[name]);
  }

  entity(entity) {
    return this.entities.where("entity", entity)[0];
  }

  title(entity) {
    const { title, id } = this.entity(entity);
    return title || id;
  }

  // By key: its id, its label and its texts.
  fields(entity) {
    const fields = new Map();
    for (const { key, text } of this.values.where("entity", entity)) {
      if (!fields.has(key)) fields.set(key, { id: this.keys[key][0], label: this.keys[key][1], texts: [] });
      fields.get(key).texts.push(text);
    }
    return [...fields.values()];
  }

  // By neighbour, the relations that lead there.
  neighbours(entity) {
    const found = new Map();
    for (const [own, other] of [["head", "tail"], ["tail", "head"]]) {
      for (const edge of this.edges.where(own, entity)) {
        const name = this.relations[edge.relation], relation = own === "head" ? name : `is ${name} of`;
        found.get(edge[other])?.push(relation) ?? found.set(edge[other], [relation]);
      }
    }
    return found;
  }

  // The links first, and then the likeliest.
  pairsOf(entity) {
    const pairs = this.pairs.where(sideOf(entity) ? "right" : "left", entity);
    return pairs.sort((a, b) => isLink(b) - isLink(a) || b.probability - a.probability);
  }

  pair(left, right) {
    return this.pairs.ofPair(left, right)[0] ?? { left, right, probability: null, status: "unscored" };
  }
}

const SIDES = ["left", "right"];
const isLink = (pair) => ["accepted", "identical", "seed"].includes(pair.status);
const sideOf = (entity) => source.summary.starts.findLastIndex((start) => start <= entity);
const partnerIn = (pair, entity) => (pair.left === entity ? pair.right : pair.left);
const pairKey = (left, right) => `${left} ${right}`;
const markOf = (pair) => source.marks.get(pairKey(pair.left, pair.right));
const marksOf = (answers) => new Map(answers.map(([left, right, mark]) => [pairKey(left, right), mark]));
// Whether two pairs share an entity that may have only one partner.
const areRivals = (a, b) => (a[0] === b[0]) !== (a[1] === b[1]) && source.summary.exclusive[a[0] === b[0] ? 0 : 1];
