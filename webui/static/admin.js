// Keeps the admin's pages up to date without reloading them. They all work without this.
const main = document.querySelector("main");

// Replaces the parts that read differently at `address`; the others keep their focus. Returns the page there.
async function update(address, signal) {
  const fresh = new DOMParser().parseFromString(await (await fetch(address, { signal })).text(), "text/html");
  for (const part of main.querySelectorAll("[data-part]")) {
    const next = fresh.querySelector(`[data-part="${part.dataset.part}"]`);
    if (next && next.textContent !== part.textContent) part.replaceChildren(...next.childNodes);
  }
  return fresh;
}

async function follow() {
  let isLive = true;
  try {
    if (!document.hidden) isLive = (await update(main.dataset.live)).querySelector("[data-live]");
  } catch {
    // The server is restarting; its jobs will carry on.
  }
  if (isLive) setTimeout(follow, 700);
}
if (main.dataset.live) setTimeout(follow, 300);

const tuning = document.querySelector("form.tuning");
let pending, timer;
tuning?.addEventListener("input", () => {
  clearTimeout(timer);
  pending?.abort();
  pending = new AbortController();
  const trial = [...new FormData(tuning)].filter(([name]) => name === "q" || name.includes("."));
  const address = `${tuning.getAttribute("action")}?${new URLSearchParams(trial)}`;
  timer = setTimeout(() => update(address, pending.signal).catch(() => {}), 150);
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
document.querySelector("header [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
