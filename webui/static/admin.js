// Keeps the admin's pages up to date without reloading them. They all work without this.
const main = document.querySelector("main");
watchMenus(document);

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

// A double click would send a form twice, and the second answer, a refusal, would hide the first with its Undo.
const DOUBLE_CLICK_MS = 2000;
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  const form = event.target;
  const isRepeat = form.method === "post" && performance.now() - sentAt.get(form) < DOUBLE_CLICK_MS;
  if (isRepeat || (form.dataset.confirm && !confirm(form.dataset.confirm))) event.preventDefault();
  else sentAt.set(form, performance.now());
});
document.querySelector("header [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
