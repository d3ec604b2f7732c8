// Keeps the admin's pages up to date without reloading them. They all work without this.
const main = document.querySelector("main");
watchMenus(document);

// Replaces the parts that read differently at `address`; the others keep their focus. Returns the page there.
async function update(address, signal, body) {
  const answer = await fetch(address, { signal, body, method: body ? "POST" : "GET" });
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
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

// A site's settings are previewed in place. If the answer is another page, the form is sent as usual to show it.
const siteForm = document.querySelector("form.site-settings");
const trial = siteForm?.querySelector("[data-part=preview]");
siteForm?.addEventListener("submit", async (event) => {
  if (event.submitter.value !== "preview") return;
  event.preventDefault();
  event.stopPropagation();
  if (trial.ariaBusy === "true") return;
  trial.ariaBusy = "true";
  const body = new URLSearchParams(new FormData(siteForm));
  const fresh = await update(siteForm.getAttribute("action"), undefined, body).catch(() => null);
  trial.ariaBusy = "false";
  if (fresh?.querySelector("[data-part=preview]")) trial.scrollIntoView({ block: "nearest" });
  else HTMLFormElement.prototype.submit.call(siteForm);
});
// Its tables always end in a blank row.
siteForm?.addEventListener("input", (event) => {
  const row = event.target.closest(".cells:last-child");
  if (!row) return;
  const blank = row.cloneNode(true);
  for (const input of blank.querySelectorAll("input")) input.value = "";
  for (const input of row.querySelectorAll("input")) input.placeholder = "";
  row.after(blank);
});

// A double click would send a form twice, and the second answer, a refusal, would hide the first with its Undo.
const DOUBLE_CLICK_MS = 2000;
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  const form = event.target;
  const isRepeat = form.method === "post" && performance.now() - sentAt.get(form) < DOUBLE_CLICK_MS;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (isRepeat || (question && !confirm(question))) event.preventDefault();
  else sentAt.set(form, performance.now());
});
document.querySelector("header [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
