// The run as report.html holds it. Answers stay in the browser until they are downloaded.
const PAGE = 50;

class StoredRun {
  isServed = false;

  constructor(content) {
    Object.assign(this, { content, summary: content.summary, data: new Excerpt(content.tables), given: [] });
    this.key = `geea answers ${content.run}`;
  }

  async refresh() {
    try {
      // Another tab may have answered since.
      if (!this.problem) this.given = JSON.parse(localStorage.getItem(this.key) ?? "[]");
    } catch {
      this.cannotKeep();
    }
    this.marks = marksOf([...this.content.answers, ...this.given]);
    this.questions = this.content.questions.filter(([left, right]) => !markOf({ left, right }));
    this.undoable = this.given.length;
  }

  cannotKeep() {
    this.problem = "This browser does not let the page keep answers. Download them before you reload or leave.";
  }

  async keep(given) {
    this.given = given;
    try {
      localStorage.setItem(this.key, JSON.stringify(given));
    } catch {
      this.cannotKeep();
    }
    await this.refresh();
  }

  answered(wanted) {
    const answers = [...this.marks].filter(([, mark]) => !wanted || mark === wanted);
    return answers.map(([key]) => key.split(" ").map(Number));
  }

  async answer(left, right, mark) {
    await this.refresh();
    if (mark === "yes") {
      const seeds = [left, right].flatMap((end) => this.data.pairsOf(end)).filter((pair) => pair.status === "seed");
      if (seeds.some((seed) => areRivals([seed.left, seed.right], [left, right]))) {
        throw Error("one of these two is in a known link already, and may have only one partner");
      }
      if (!this.summary.duplicates && this.answered("yes").some((pair) => areRivals(pair, [left, right]))) {
        throw Error("you said yes to another partner for one of these two; change that answer first");
      }
    }
    await this.keep([...this.given, [left, right, mark]]);
  }

  async undo() {
    await this.refresh();
    const last = this.given.at(-1);
    if (!last) throw Error("there is no answer to undo");
    await this.keep(this.given.slice(0, -1));
    return last;
  }

  page(items, page, total = items.length) {
    return { total, held: items.length, items: items.slice(page * PAGE, (page + 1) * PAGE), data: this.data };
  }

  async search(query, page) {
    this.find ??= searcher(this.data);
    return this.page(this.find(query).map((entity) => [entity]), page);
  }

  async list(name, page) {
    if (name === "answers") return this.page(this.answered().reverse(), page);
    if (name === "made") return this.page(this.data.made.columns.made.map((number) => [number]), page);
    if (!this.content.lists[name]) throw Error("this page does not hold that list; geea review shows all of the run");
    return this.page(this.content.lists[name], page, this.summary.counts[name]);
  }

  async about(...entities) {
    if (entities.every((entity) => this.data.entity(entity)?.whole)) return this.data;
    throw Error(this.summary.whole ? "this run has no such entity" : "this page holds only a part of so large a run; geea review shows all of it");
  }

  async cluster(entity) {
    return this.about(this.summary.whole ? entity : -1);
  }

  async made() {
    return this.data;
  }

  // The answers overrule the scores: a no takes a link out, and a yes puts it in instead of its rivals.
  async links(step) {
    const yes = this.answered("yes"), id = (entity) => forPrograms(this.data.entity(entity).id);
    const kept = this.content.ranked.slice(0, this.summary.curve.links[step]).filter(([left, right]) =>
      !["yes", "no"].includes(markOf({ left, right })) && !yes.some((pair) => areRivals(pair, [left, right])));
    const rows = [...yes.map((pair) => [...pair, 1]), ...kept.map((pair) => [...pair, this.data.pair(...pair).probability])];
    return asTable([["left", "right", "probability"], ...rows.map(([left, right, p]) => [id(left), id(right), String(p)])]);
  }

  answersTable() {
    const rows = this.answered().map((pair) => [
      this.marks.get(pairKey(...pair)),
      ...pair.map((entity) => asProse(this.data.title(entity))),
      ...pair.map((entity) => forEditing(this.data.entity(entity).id)),
    ]);
    return asTable([["answer", "left_label", "right_label", "left", "right"], ...rows]);
  }
}
