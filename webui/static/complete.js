// Offers completions while the visitor types. The page works the same without this.
const box = document.querySelector("input[data-suggest]");
let pending;

box.addEventListener("input", async () => {
  pending?.abort();
  pending = new AbortController();
  const parameters = new URLSearchParams(new FormData(box.form));
  try {
    const response = await fetch(`${box.dataset.suggest}?${parameters}`, { signal: pending.signal });
    const { suggestions = [] } = await response.json();
    box.list.replaceChildren(...suggestions.map((query) => new Option("", query)));
  } catch {
    // Overtaken by the next key, or offline: either way the box still searches.
  }
});
