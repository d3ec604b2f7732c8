// What the box, the dialog and the results share. The server joins the files, with `given` in scope.
const script = document.currentScript;
const settings = script.dataset;
const ours = (path, parameters) => new URL(parameters ? `${path}?${parameters}` : path, script.src).href;

// Makes an element. Children that are strings go in as text.
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Makes an element whose contents the page's styles cannot reach.
let sheet;
function shielded(tag, ...children) {
  // Unlike a style element, a constructed sheet passes the page's content security policy.
  if (!sheet) (sheet = new CSSStyleSheet()).replaceSync(given.style);
  const host = make(tag), shadow = host.attachShadow({ mode: "open" });
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(...children);
  // The page sees only the host, not that a field has the focus, and would take typing for its own shortcuts.
  for (const type of ["keydown", "keypress", "keyup"]) {
    shadow.addEventListener(type, (event) => event.target.matches("input") && event.stopPropagation());
  }
  return host;
}

const pageLanguage = settings.lang ?? script.closest("[lang]")?.lang ?? "";
const language = [pageLanguage, ...navigator.languages, given.language]
  .map((tag) => tag.split(/[-_]/)[0].toLowerCase())
  .find((code) => Object.hasOwn(given.words, code));
const words = given.words[language];

// The filters that the tag sets.
const scope = new URLSearchParams();
for (const name of ["site", "under", "category"]) {
  for (const value of settings[name]?.split(/\s+/).filter(Boolean) ?? []) {
    // A subtree may be given as a path of the page's own site, or as "." for the page's folder.
    scope.append(name, name === "under" && /^[./]/.test(value) ? new URL(value, location.href).href : value);
  }
}

// These parameters, and the page's language. That also chooses among the translations of a hit.
function inLanguage(...lists) {
  const parameters = new URLSearchParams(lists.flatMap((list) => [...new URLSearchParams(list)]));
  parameters.set("lang", language);
  if (pageLanguage !== language && /^[a-z]{2,3}(-[a-z0-9]{2,8})*$/i.test(pageLanguage)) {
    parameters.set("prefer_language", pageLanguage);
  }
  return parameters;
}

// Asks for a piece of the server's markup. Resolves to null if the server is away, and never if it was overtaken.
// XMLHttpRequest parses it without a string passing through our hands, which Trusted Types would forbid.
let asking;
function load(path, parameters) {
  asking?.abort();
  const request = (asking = new XMLHttpRequest());
  request.open("GET", ours(path, parameters));
  request.responseType = "document";
  request.timeout = 10000;
  request.send();
  return new Promise((resolve) => {
    request.onerror = request.ontimeout = () => resolve(null);
    request.onload = () => {
      const answer = request.response?.querySelector("body > .reply");
      // Its addresses are relative to the server, and must still be so in this page.
      for (const link of answer?.querySelectorAll("a[href]:not([href^='#'])") ?? []) link.href = link.href;
      for (const image of answer?.querySelectorAll("img") ?? []) {
        image.src = image.src;
        image.onerror = () => image.remove();
      }
      resolve(answer);
    };
  });
}

function unavailable(retry) {
  const button = make("button", { type: "button", class: "retry" }, words.retry);
  button.onclick = retry;
  const state = make("div", { class: "state" }, make("p", {}, make("b", {}, words.unavailable)), button);
  return make("div", { class: "reply", "data-status": words.unavailable }, state);
}

// Sends a report that outlives the page. It names this page's folder, so that it counts for the right site.
function report(path, parameters, more) {
  const all = new URLSearchParams([...parameters, ...Object.entries({ log_from: new URL(".", location.href).href, ...more })]);
  fetch(ours(path, all), { method: "POST", keepalive: true }).catch(() => {});
}

// Counts a search that the visitor settled on, unless it was the last one counted.
let counted;
function count(parameters) {
  const q = parameters.get("q")?.trim();
  if (!q || q === counted) return;
  counted = q;
  report("embed/count", parameters);
}

// Every hit that is opened passes here, by mouse or by keyboard. The browser then follows the link itself.
function hitOpened(link, parameters) {
  count(parameters);
  report("embed/click", parameters, { log_hit: link.href.split(":~:")[0] });
}

// Calls back when a link is followed, in this tab or in another.
function onFollow(element, callback) {
  for (const type of ["click", "auxclick"]) {
    element.addEventListener(type, (event) => {
      const link = event.target.closest("a[href]");
      const isHere = !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
      if (link && event.button < 2) callback(link, isHere, event);
    });
  }
}
