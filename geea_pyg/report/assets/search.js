// The twin of search.py, for the page without a server.
const withoutUrlPrefix = (text) => text.replace(/^<?\w+:\/\/(?:.*[/#])?([^/#>]+)[/#>]*$/, "$1");
const squashed = (text) =>
  /[^ -~]/.test(text)
    ? text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "")
    : text.toLowerCase().replace(/[^a-z0-9]+/g, "");
const wordsOf = (query) => query.split(/\s+/).map((word) => squashed(withoutUrlPrefix(word))).filter(Boolean);

function searcher(data) {
  const { entity, id, title, whole } = data.entities.columns, values = data.values.columns, texts = new Map();
  values.entity.forEach((own, at) => {
    if (values.text[at]) texts.set(own, `${texts.get(own) ?? ""} ${squashed(values.text[at])}`);
  });
  const titles = title.map(squashed), names = id.map((text) => squashed(withoutUrlPrefix(text)));
  const all = entity.map((own, at) => (whole[at] ? `${titles[at]} ${names[at]}${texts.get(own) ?? ""}` : ""));
  return (query) => {
    const words = wordsOf(query), joined = words.join(""), typed = query.trim(), ranks = [[], [], [], []];
    const holds = (text) => words.length && words.every((word) => text.includes(word));
    all.forEach((text, at) => {
      if (text && id[at] === typed) ranks[0].push(entity[at]);
      else if (holds(text)) ranks[titles[at] === joined || names[at] === joined ? 1 : holds(titles[at]) ? 2 : 3].push(entity[at]);
    });
    return ranks.flat();
  };
}
