// A search dialog that opens by Ctrl-K, by / and by a button. The server draws its results.
const TYPING_MS = 70;
// Results that were in view for so long have been read.
const READING_MS = 1500;
const label = settings.label ?? words.search;
const hasShortcuts = settings.shortcuts !== "off";
const key = (name) => make("kbd", {}, name);
const magnifier = () => make("span", { class: "magnifier" });

const input = make("input", {
  inputmode: "search", role: "combobox", "aria-label": label, "aria-autocomplete": "list", "aria-expanded": false,
  placeholder: settings.placeholder ?? label, autocomplete: "off", autocapitalize: "off", spellcheck: false, enterkeyhint: "go",
});
const closer = make("button", { type: "button", class: "close" }, words.close);
const panel = make("div", { class: "panel" });
const status = make("p", { role: "status", class: "unseen" });
const hints = make("p", { class: "hints", "aria-hidden": true }, key("↑"), key("↓"), words.choose, key("↵"), words.open, key("Esc"), words.close);
const dialog = make("dialog", { class: "root", part: "dialog", "aria-label": label }, make("div", { class: "field" }, magnifier(), input, closer), panel, status, hints);
const host = shielded("scavo-dialog", dialog);

let collection = "", timer, opener, active, isWaiting, opensWhenShown;
// The search whose results are in view, and the last one that was read but is not yet counted.
let shown, read;
const options = () => [...panel.querySelectorAll("[role=option]")];
const search = (q) => inLanguage(scope, collection ? { q, collection } : { q });

function open(text) {
  if (!dialog.open) {
    opener = document.activeElement;
    while (opener?.shadowRoot?.activeElement) opener = opener.shadowRoot.activeElement;
    // Not beside the button: a phone's layout may hide that, and the dialog with it.
    if (!host.isConnected) document.body.append(host);
    matchPage(dialog, document.body);
    dialog.showModal();
  }
  input.focus();
  if (text) input.value = text;
  else input.select();
  update();
}

function close() {
  leave();
  clearTimeout(timer);
  asking?.abort();
  dialog.close();
  opener?.focus({ preventScroll: true });
}

// Notes that the results in view were read, if they were. Deleting the end of a counted query is no new search.
function noteReading() {
  if (shown && performance.now() - shown.at > READING_MS && !counted?.startsWith(shown.typed)) read = shown;
}

// Counts the last search that was read.
function leave() {
  noteReading();
  if (read) count(read.parameters);
  read = shown = null;
}

function typed() {
  noteReading();
  // While the visitor only adds to a query, they have not settled on it, however slowly they type.
  if (read && !input.value.trim().startsWith(read.typed)) leave();
  shown = null;
  asking?.abort();
  clearTimeout(timer);
  isWaiting = true;
  opensWhenShown = false;
  timer = setTimeout(update, TYPING_MS);
}

async function update() {
  const text = input.value;
  clearTimeout(timer);
  input.dir = text ? "auto" : "";
  if (!text.trim()) {
    asking?.abort();
    collection = "";
    return show(make("div", { class: "reply" }, make("p", { class: "state" }, words.start)));
  }
  isWaiting = true;
  panel.setAttribute("aria-busy", true);
  const answer = (await load("embed/dialog", search(text))) ?? unavailable(update);
  const { q } = answer.dataset;
  shown = q ? { typed: text.trim(), parameters: search(q), at: performance.now() } : null;
  show(answer);
}

function show(answer) {
  const hadFocus = panel.matches(":focus-within");
  const all = answer.querySelector(".all");
  if (all && settings.results) all.href = resultsAddress(settings.results, collection ? { q: answer.dataset.q, collection } : { q: answer.dataset.q });
  panel.replaceChildren(answer);
  panel.removeAttribute("aria-busy");
  status.textContent = answer.dataset.status ?? "";
  options().forEach((option, number) => (option.id = `option-${number}`));
  input.setAttribute("aria-expanded", options().length > 0);
  input.setAttribute("aria-controls", "options");
  activate(options()[0]);
  const tab = panel.querySelector("[role=tab][aria-selected=true]");
  tab?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (hadFocus) (tab ?? input).focus();
  isWaiting = false;
  if (opensWhenShown) enter({});
}

function activate(option) {
  active?.setAttribute("aria-selected", false);
  active = option;
  active?.setAttribute("aria-selected", true);
  if (active) input.setAttribute("aria-activedescendant", active.id);
  else input.removeAttribute("aria-activedescendant");
}

// Opens the chosen result. Enter may come before the answer to the last key, and must not open an older one's.
function enter({ ctrlKey, metaKey, shiftKey }) {
  opensWhenShown = isWaiting;
  const target = active ?? panel.querySelector(".onward, .retry");
  if (!isWaiting) target?.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, ctrlKey, metaKey, shiftKey }));
}

function chooseTab(tab) {
  noteReading();
  collection = new URL(tab.value, script.src).searchParams.get("collection") ?? "";
  opensWhenShown = false;
  update();
}

input.addEventListener("input", (event) => event.isComposing || typed());
input.addEventListener("compositionend", typed);
// A phone's keyboard composes every Latin word, and its user expects results meanwhile. An IME's spelling of a
// word that is still to be converted would only find nonsense.
input.addEventListener("input", (event) => event.isComposing && matchMedia("(pointer: coarse)").matches && typed());

dialog.addEventListener("keydown", (event) => {
  // Safari ends the composition before it sends the key that ended it, with the code 229.
  if (event.isComposing || event.keyCode === 229) return;
  const { key, target } = event;
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const sideways = { ArrowRight: 1, ArrowLeft: -1 }[key] * (dialog.dir === "rtl" ? -1 : 1);
  const next = (list, from, by) => list.at((list.indexOf(from) + by) % list.length);
  if (key === "Escape") close();
  else if (key === "Enter" && target === input) enter(event);
  else if (key === "Tab") {
    const stops = [...dialog.querySelectorAll("input, button, a")].filter((each) => each.tabIndex >= 0);
    next(stops, target, event.shiftKey ? -1 : 1).focus();
  } else if (step) {
    if (target === input) activate(next(options(), active, step));
    input.focus();
    active?.scrollIntoView({ block: "nearest" });
  } else if (sideways && target.matches("[role=tab]")) {
    const tab = next([...target.parentNode.children], target, sideways);
    tab.focus();
    chooseTab(tab);
  } else {
    // Typing goes on in the field, wherever the focus was.
    if (/^(\S|Backspace)$/.test(key) && !(event.ctrlKey || event.metaKey)) input.focus();
    return;
  }
  event.preventDefault();
  event.stopPropagation();
});
dialog.addEventListener("cancel", close);
// A press on the dialog itself is on its backdrop. A click would also be the end of selecting text in the field.
dialog.addEventListener("mousedown", (event) => {
  if (event.target !== input) event.preventDefault();
  if (event.target === dialog) close();
});
closer.onclick = close;
panel.addEventListener("mousemove", (event) => {
  const option = event.target.closest("[role=option]");
  if (option && (event.movementX || event.movementY)) activate(option);
});
panel.addEventListener("click", (event) => {
  const tab = event.target.closest("[role=tab], [data-tab]"), query = event.target.closest("[data-query]");
  if (tab) chooseTab(tab);
  if (query) {
    event.preventDefault();
    input.value = query.dataset.query;
    typed();
  }
});
onFollow(panel, (link, isHere) => {
  if (link.matches("[data-query]")) return;
  const { q } = panel.firstChild.dataset;
  if (!link.matches(".all, .onward")) hitOpened(link, search(link.closest("[data-q]").dataset.q));
  else if (q === counted) link.search += settings.results ? `&${QUERY}_log=0` : "&log=0";
  // The page of all results counts the search itself.
  else counted = q;
  read = null;
  if (isHere) {
    shown = null;
    close();
  }
});
addEventListener("pagehide", leave);

// Before the page's own handlers, which may want the same keys for the search that this one replaces.
addEventListener("keydown", (event) => {
  const [target] = event.composedPath();
  if (!hasShortcuts || event.defaultPrevented || event.isComposing || target.isContentEditable) return;
  const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
  // A keyboard for another script has no k, but has the key.
  const isK = /^[a-z]$/i.test(event.key) ? /k/i.test(event.key) : event.code === "KeyK";
  if (isCommand && isK && !event.shiftKey) dialog.open ? close() : open();
  else if (event.key === "/" && !isCommand && !target.matches?.("input, textarea, select, [role=textbox]")) open();
  else return;
  event.preventDefault();
  event.stopPropagation();
}, true);

// The site's own button or search box. A box opens the dialog when it is used, and not when Tab passes through it.
function listenToTrigger(selector) {
  function openFrom(event) {
    const trigger = event.type === "submit" ? event.target.querySelector(selector) ?? event.target.closest(selector) : event.target.closest?.(selector);
    if (!trigger || event.isComposing || dialog.open) return;
    const box = [event.target, trigger, ...trigger.querySelectorAll("input")].find((each) => each.matches("input") && /^(search|text)$/.test(each.type));
    event.preventDefault();
    event.stopPropagation();
    open(box?.value);
    if (box) box.value = "";
  }
  for (const type of ["click", "input", "compositionend", "submit"]) addEventListener(type, openFrom, true);
}

function addButton() {
  const shortcut = /Mac|iP/.test(navigator.platform) ? "⌘ K" : "Ctrl K";
  const button = make("button", { type: "button", class: "root opener", part: "button", "aria-haspopup": "dialog" }, magnifier(), label);
  if (hasShortcuts) {
    button.append(make("kbd", { "aria-hidden": true }, make("bdi", { dir: "ltr" }, shortcut)));
    button.setAttribute("aria-keyshortcuts", "Control+K Meta+K /");
  }
  button.onclick = () => open();
  const place = shielded("scavo-button", button);
  // A tag in the head has no place of its own, and a phone has no keys.
  if (document.body.contains(script)) script.after(place);
  else {
    button.classList.add("floating");
    document.body.append(place);
  }
  onThemeChange(() => place.isConnected && matchPage(button, document.body));
}

if (settings.trigger) listenToTrigger(settings.trigger);
else whenReady(addButton);
