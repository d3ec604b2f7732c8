// Puts a search box where its script tag stands. The server sends this after combobox.js, with `given` in scope.
const script = document.currentScript;
const place = document.createElement("scavo-search");
const shadow = place.attachShadow({ mode: "open" });
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const ours = (path) => new URL(path, script.src).href;

const tag = script.dataset.lang ?? script.closest("[lang]")?.lang ?? "";
const wish = tag.slice(0, 2).toLowerCase();
const label = script.dataset.label ?? given.labels[wish] ?? given.labels.en;
const form = make("form", { action: ours("search"), acceptCharset: "utf-8" });
const input = make("input", { type: "search", name: "q", autocomplete: "off", placeholder: script.dataset.placeholder ?? "" });
const button = make("button", { textContent: label });
form.setAttribute("role", "search");
input.setAttribute("aria-label", label);
input.part = "input";
button.part = "button";
form.append(input, button);
for (const name of ["site", "under", "category"]) {
  for (const value of script.dataset[name]?.split(/\s+/).filter(Boolean) ?? []) {
    // A subtree may be given as a path of the page's own site, or as "." for the page's folder.
    const isPath = name === "under" && /^[./]/.test(value);
    form.append(make("input", { type: "hidden", name, value: isPath ? new URL(value, location.href).href : value }));
  }
}
if (wish in given.labels) form.append(make("input", { type: "hidden", name: "lang", value: wish }));
// Of a page's translations, the hits are those in the language of the page that has the box.
if (/^[a-z]{2,3}(-[a-z0-9]{2,8})*$/i.test(tag) && !(tag in given.labels)) {
  form.append(make("input", { type: "hidden", name: "prefer_language", value: tag }));
}

const sheet = new CSSStyleSheet(); // unlike a style element, it passes the page's content security policy
sheet.replaceSync(given.style);
shadow.adoptedStyleSheets = [sheet];
shadow.append(form);
script.after(place);

combobox(input, async (signal) => {
  async function ask(path, more) {
    const parameters = new URLSearchParams({ ...more });
    for (const [name, value] of new FormData(form)) if (!(name in more)) parameters.append(name, value);
    const answer = await fetch(`${ours(path)}?${parameters}`, { signal, credentials: "omit" });
    return answer.status >= 500 ? { isAway: true } : answer.json();
  }
  const { suggestions = [], isAway } = await ask("api/suggest", {});
  const text = given.unavailable[wish] ?? given.unavailable.en;
  if (isAway) return [{ text, href: `${form.action}?${new URLSearchParams(new FormData(form))}` }];
  // The hits are for what is typed if that ends in a whole word, and else for its likeliest completion.
  const padded = (text) => ` ${text.toLowerCase().trim()} `;
  const isWhole = suggestions.some((text) => padded(text).includes(padded(input.value)));
  const q = isWhole ? input.value : (suggestions[0] ?? input.value);
  const { hits = [] } = await ask("api/search", { q, per_page: 4, log: 0 });
  const address = ({ url, link }) => (url.startsWith("file:") ? ours(`file?${new URLSearchParams({ url })}${link.slice(url.length)}`) : link);
  return [
    ...suggestions.slice(0, 3).map((text) => ({ text })),
    ...hits.map((hit) => ({ text: hit.title, detail: hit.snippet || hit.url, href: address(hit) })),
  ];
});
