// Completion and keyboard use. The page works without this.
const box = document.querySelector("input[data-suggest]");

if (box) {
  combobox(box, async (signal) => {
    const parameters = new URLSearchParams(new FormData(box.form));
    for (const site of box.dataset.hidden.split(" ").filter(Boolean)) parameters.append("not_site", site);
    const { suggestions = [] } = await (await fetch(`${box.dataset.suggest}?${parameters}`, { signal })).json();
    return suggestions.map((text) => ({ text }));
  });
  box.addEventListener("input", () => (box.dir = box.value ? "auto" : ""));

  // Defaults stay out of the address, which people copy and share.
  box.form.addEventListener("submit", (event) => {
    event.preventDefault();
    const isDefault = (name, value) => !value || box.form.elements[name].options?.[0].value === value;
    const given = [...new FormData(box.form)].filter(([name, value]) => !isDefault(name, value));
    location.assign(`${box.form.action}?${new URLSearchParams(given)}`);
  });
  for (const select of document.querySelectorAll("select[form=search]")) {
    select.addEventListener("change", () => box.value.trim() && box.form.requestSubmit());
  }
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const links = [...document.querySelectorAll(".hit h2 a")];
  const at = links.indexOf(event.target);
  let next;
  if (event.key === "/" && !event.target.matches("input, select, textarea")) {
    next = box;
    box?.select();
  } else if (event.key === "ArrowDown" && (at >= 0 || event.target === box)) next = links[at + 1];
  else if (event.key === "ArrowUp" && at >= 0) next = links[at - 1] ?? box;
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
