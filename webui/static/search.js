// Completion and keyboard use. The page works without this.
const box = document.querySelector("input[data-suggest]");
watchMenus(document);

if (box) {
  combobox(box, async (signal) => {
    const parameters = new URLSearchParams(new FormData(box.form));
    for (const site of box.dataset.hidden.split(" ").filter(Boolean)) parameters.append("not_site", site);
    const { suggestions = [] } = await (await fetch(`${box.dataset.suggest}?${parameters}`, { signal })).json();
    return suggestions.map((text) => ({ text }));
  });
  box.addEventListener("input", () => (box.dir = box.value ? "auto" : ""));
}

// On a phone, the chosen tab may lie past the edge. `scrollIntoView` would also move the start of the Tab key.
const chosenTab = document.querySelector(".tabs [aria-current]");
if (chosenTab) {
  const { left, right } = chosenTab.getBoundingClientRect();
  chosenTab.closest("ul").scrollBy((left + right - innerWidth) / 2, 0);
}

// Back may bring the page as it was left, with the next search's words or dates in its fields, and a menu open.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  for (const form of document.forms) form.reset();
  for (const drawer of document.querySelectorAll(":popover-open")) drawer.hidePopover();
  closeMenus(null);
});

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const links = [...document.querySelectorAll(".hit h2 a")];
  const at = links.indexOf(event.target);
  let next;
  if (event.key === "/" && document.documentElement.dataset.shortcut !== "off" && !event.target.matches("input, select, textarea")) {
    next = box;
    box?.select();
  } else if (event.key === "ArrowDown" && (at >= 0 || event.target === box)) next = links[at + 1];
  else if (event.key === "ArrowUp" && at >= 0) next = links[at - 1] ?? box;
  if (next) {
    event.preventDefault();
    next.focus();
  }
});

// Counting. The links stay direct: a report goes out beside them, and outlives the page.
const reports = document.querySelector("#results")?.dataset ?? {};
function report(address, more) {
  const parameters = new URLSearchParams({ log_from: document.referrer, ...more });
  if (address) fetch(`${address}&${parameters}`, { method: "POST", keepalive: true }).catch(() => {});
}
const reportSearch = () => /back|reload/.test(performance.getEntriesByType("navigation")[0]?.type) || report(reports.count);
if (document.prerendering) document.addEventListener("prerenderingchange", reportSearch);
else reportSearch();
for (const type of ["click", "auxclick"]) {
  document.addEventListener(type, (event) => {
    const link = event.target.closest(".hit h2 a, .hit .sections a, .answer a");
    if (link && event.button < 2) report(reports.click, { log_hit: link.getAttribute("href").split(":~:")[0] });
  });
}
