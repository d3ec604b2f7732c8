// Puts a search box where its script tag stands.
const label = settings.label ?? words.search;
const input = make("input", { type: "search", name: "q", part: "input", autocomplete: "off", "aria-label": label, placeholder: settings.placeholder ?? "" });
const form = make("form", { action: ours("search"), "accept-charset": "utf-8", role: "search" }, input, make("button", { part: "button" }, label));
for (const [name, value] of inLanguage(scope)) form.append(make("input", { type: "hidden", name, value }));
script.after(shielded("scavo-search", form));

combobox(input, async (signal) => {
  const answer = await fetch(ours("embed/box", inLanguage(scope, { q: input.value })), { signal, credentials: "omit" });
  if (answer.status >= 500) return [{ text: words.unavailable, open: () => form.submit() }];
  if (answer.status === 403) console.warn(`Scavo shows no results here until you allow ${location.origin} under Embed in its admin.`);
  const { q, suggestions, hits } = await answer.json();
  function open(href) {
    const link = make("a", { href: ours(href) });
    hitOpened(link, inLanguage(scope, { q }));
    location.assign(link.href);
  }
  return [...suggestions.map((text) => ({ text })), ...hits.map((hit) => ({ ...hit, open: () => open(hit.href) }))];
});
