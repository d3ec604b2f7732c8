// Runs before a page's own scripts. It lets the crawler skip their waits, and read what they have drawn.
(() => {
  const HORIZON_MS = 5000; // Later timers are for slide shows and expiring sessions, not for content.
  const MAX_SKIPS = 40, MAX_REPEATS = 3;
  const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
  const { setTimeout: later, setInterval: every, clearTimeout: cancel, clearInterval: stop } = window;
  const realNow = Date.now, realClock = performance.now.bind(performance);

  const timers = new Map();
  let skipped = 0, skips = 0, hasScrolled = false;
  Date.now = () => realNow() + skipped; // Debouncing asks the clock whether its time has really come.
  performance.now = () => realClock() + skipped;

  const tracking = (start, repeats) => (callback, delay, ...values) => {
    if (typeof callback !== "function") return start.call(window, callback, delay);
    const wait = Math.max(Number(delay) || 0, 0);
    let left = repeats;
    const run = () => {
      if (--left > 0) timers.set(id, { run, repeats, due: Date.now() + wait });
      else timers.delete(id);
      callback.apply(window, values);
    };
    const id = start.call(window, run, wait);
    if (skipped + wait <= HORIZON_MS) timers.set(id, { run, repeats, due: Date.now() + wait });
    return id;
  };
  window.setTimeout = tracking(later, 1);
  window.setInterval = tracking(every, MAX_REPEATS);
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(id);
    cancel.call(window, id);
    stop.call(window, id);
  };
  window.alert = window.confirm = window.prompt = window.print = window.open = () => null;
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

  const shadows = new WeakMap(), attachShadow = Element.prototype.attachShadow;
  let hasShadows = false;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    shadows.set(this, root);
    hasShadows = true;
    return root;
  };

  const escaped = (text) => text.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

  // Writes the tree as it is shown: a shadow root in place of its host's children, and those in its slots.
  function flattened(node) {
    if (node.nodeType === Node.TEXT_NODE) return escaped(node.data);
    if (node.nodeType === Node.COMMENT_NODE) return `<!--${node.data}-->`;
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    const name = node.localName;
    if (["script", "style", "template"].includes(name)) return node.outerHTML;
    const assigned = name === "slot" ? node.assignedNodes() : [];
    const children = assigned.length ? assigned : (shadows.get(node) || node.shadowRoot || node).childNodes;
    const inner = Array.from(children, flattened).join("");
    if (name === "slot") return inner;
    const attributes = Array.from(node.attributes, (each) => ` ${each.name}="${escaped(each.value)}"`).join("");
    return `<${name}${attributes}>` + (VOID.test(name) ? "" : `${inner}</${name}>`);
  }

  // Does the next thing that a patient reader's visit would bring. Returns false if there is none.
  function advance() {
    const [id, timer] = [...timers].sort((a, b) => a[1].due - b[1].due)[0] || [];
    if (timer && skips++ < MAX_SKIPS) {
      skipped += Math.max(timer.due - Date.now(), 0);
      if (timer.repeats === 1) cancel.call(window, id);
      try {
        timer.run();
      } catch {
        // A timer's error ends only that timer.
      }
      return true;
    }
    if (hasScrolled) return false;
    hasScrolled = true;
    window.scrollTo(0, document.documentElement.scrollHeight);
    window.dispatchEvent(new Event("scroll"));
    return true;
  }

  let changes = 0;
  new MutationObserver(() => changes++).observe(document, { childList: true, characterData: true, subtree: true });

  Object.defineProperty(window, "__scavo", {
    value: Object.freeze({
      // The number of changes so far, or -1 while there is more to come.
      step: () => (document.readyState !== "complete" || advance() ? -1 : changes),
      html() {
        for (const each of document.querySelectorAll("noscript")) each.remove();
        // A router may have changed the address that the links are relative to.
        const base = document.createElement("base");
        base.setAttribute("href", document.baseURI.split("#")[0]);
        document.head?.prepend(base);
        const root = document.documentElement;
        const isFlat = !hasShadows && !Array.from(document.querySelectorAll("*")).some((each) => each.shadowRoot);
        return "<!doctype html>" + (isFlat ? root.outerHTML : flattened(root));
      },
    }),
  });
})();
