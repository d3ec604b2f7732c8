// Puts the server's page of results where its script tag stands, and keeps the search in this page's address.
const view = make("div", { tabindex: -1 });
const status = make("p", { role: "status", class: "unseen" });
const root = make("div", { class: "root", part: "results" }, view, status);
const host = shielded("scavo-results", root);
// What every request has. The scope is not among the filters, so that no link offers to remove it.
const within = String(scope) && { within: scope };
const fixed = inLanguage(within, { log: 0 });
let shown;

const isSearch = (link) => link.href.split("?")[0] === ours("search");
const withoutFixed = (parameters) => [...new URLSearchParams(parameters)].filter(([name, value]) => value && !fixed.has(name));
const current = () => new URLSearchParams(withoutFixed(searchInAddress()));
const countable = () => inLanguage(current(), within);

// Shows the search that the address has.
async function update() {
  shown = String(current());
  view.setAttribute("aria-busy", true);
  const reply = (await load("embed/results", new URLSearchParams([...current(), ...fixed]))) ?? unavailable(update);
  const focused = host.shadowRoot.activeElement;
  for (const link of [...reply.querySelectorAll("a:not(.onward)")].filter(isSearch)) {
    link.href = resultsAddress(location.href, withoutFixed(link.search));
    link.dataset.search = "";
  }
  if (settings.box === "off") reply.querySelector(".box")?.remove();
  // A live region that comes with its text is not spoken. Ours stays, so it is.
  for (const region of reply.querySelectorAll("[role=status]")) region.removeAttribute("role");
  view.replaceChildren(reply);
  view.removeAttribute("aria-busy");
  status.textContent = reply.dataset.status ?? "";
  const input = reply.querySelector(".box input");
  if (input) complete(input);
  // What had the focus is gone. Its successor gets it, so that Tab goes on from there.
  const successor = focused?.matches(".box *") ? input : reply.querySelector(focused?.matches(".tabs a") ? ".tabs [aria-current]" : "#results");
  if (focused) (successor ?? view).focus({ preventScroll: true });
}

function complete(input) {
  input.placeholder = settings.placeholder ?? "";
  input.addEventListener("input", () => (input.dir = input.value ? "auto" : ""));
  combobox(input, async (signal) => {
    const parameters = new URLSearchParams([...withoutFixed(new FormData(input.form)), ...fixed]);
    const { suggestions = [] } = await (await fetch(ours("embed/suggest", parameters), { signal, credentials: "omit" })).json();
    return suggestions.map((text) => ({ text }));
  });
}

// The browser cannot bring back the place on a page whose results have not come yet, so it is kept here.
const keepPlace = () => history.replaceState({ ...history.state, scavoPlace: scrollY }, "");
async function comeBack() {
  const place = history.state?.scavoPlace;
  counted = current().get("q")?.trim();
  await update();
  if (place) scrollTo({ top: place, behavior: "instant" });
}

async function go(address) {
  const before = current().get("q");
  keepPlace();
  if (address !== location.href) history.pushState({ ...history.state, scavoPlace: 0 }, "", address);
  // A tab, a filter or the next page is still the same search.
  if (current().get("q") !== before) count(countable());
  await update();
  if (root.getBoundingClientRect().top < 0) root.scrollIntoView();
}

root.addEventListener("submit", (event) => {
  event.preventDefault();
  go(resultsAddress(location.href, withoutFixed(new FormData(event.target))));
});
onFollow(root, (link, isHere, event) => {
  if (!link.matches("[data-search]")) {
    keepPlace();
    if (link.matches(".hit h2 a, .sections a, .answer a")) hitOpened(link, countable());
  } else if (isHere) {
    event.preventDefault();
    go(link.href);
  }
});
addEventListener("popstate", () => String(current()) === shown || comeBack());
watchMenus(root);

whenReady(() => {
  if (document.body.contains(script)) script.after(host);
  else (document.querySelector("main") ?? document.body).append(host);
  onThemeChange(() => host.isConnected && matchPage(root, host.parentElement));
  // Back and Reload show a search that was counted before. So does a link from the dialog that says so.
  const isNew = !/back|reload/.test(performance.getEntriesByType("navigation")[0]?.type) && !searchInAddress().has("log");
  if (isNew) count(countable());
  comeBack();
});
