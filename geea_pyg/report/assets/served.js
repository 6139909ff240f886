// The run as geea review serves it, view by view. It has the methods of StoredRun.
class ServedRun {
  isServed = true;
  token = new URLSearchParams(location.search).get("token");

  async request(path, parameters, method = "GET") {
    const query = new URLSearchParams({ ...parameters, token: this.token });
    const response = await fetch(`${path}?${query}`, { method }).catch(() => {
      throw Error("geea review does not answer, so this was not done. Earlier answers are saved; start it again to go on");
    });
    if (!response.ok) throw Error(await response.text());
    return response;
  }

  async get(path, parameters) {
    const { tables, ...rest } = await (await this.request(path, parameters)).json();
    return { ...rest, held: rest.total, data: new Excerpt(tables) };
  }

  async update(path, parameters, method) {
    const turn = (this.turn = {}), state = await (await this.request(path, parameters, method)).json();
    // A slow poll must not overwrite the state that a later answer brought.
    if (turn === this.turn || method) Object.assign(this, state, { marks: marksOf(state.answers) });
    if (turn === this.turn && state.scoring) this.update("summary", { wait: 1 }).then(showProgress, showProblem);
    return state;
  }

  async refresh() {
    if (this.summary) return;
    await this.update("summary");
    // The server builds its index on the first search, which can now run while the person reads.
    this.search("", 0).catch(() => {});
  }

  answer = (left, right, mark) => this.update("answer", { left, right, mark }, "POST");
  undo = async () => (await this.update("undo", {}, "POST")).undone;
  finish = () => this.update("finish", {}, "POST");
  search = (q, page) => this.get("search", { q, page });
  list = (name, page) => this.get("list", { name, page });
  about = async (entity, other) => (await this.get("about", other === undefined ? { entity } : { entity, other })).data;
  cluster = async (entity) => (await this.get("cluster", { entity })).data;
  made = async (number) => (await this.get("made", { number })).data;
  links = async (step) => (await this.request("links", { permille: Math.round(1000 * this.summary.curve.precision[step]) })).blob();
}
