// Takes the font, the colours and the direction from the page. theme.css keeps the colours readable.
function matchPage(root, place) {
  const probe = root.appendChild(make("span", { hidden: "" }));
  // Red, green, blue and opacity from 0 to 1, however the colour was written.
  function channels(colour) {
    probe.style.color = `color-mix(in srgb, ${colour}, ${colour})`;
    const [red, green, blue, opacity = 1] = getComputedStyle(probe).color.match(/-?[\d.]+(e-\d+)?/g).map(Number);
    return [red, green, blue, opacity];
  }
  const isDark = (colour) => channels(colour).reduce((sum, each, n) => sum + each * [0.3, 0.59, 0.11, 0][n], 0) < 0.5;
  function isColourful(colour) {
    const light = channels(colour).slice(0, 3);
    return Math.max(...light) - Math.min(...light) > 0.2;
  }

  const page = getComputedStyle(place);
  let background = getComputedStyle(root).getPropertyValue("--scavo-background");
  for (let around = place; around && !background; around = around.parentElement) {
    const colour = getComputedStyle(around).backgroundColor;
    if (channels(colour)[3] > 0.9) background = colour;
  }
  // With no background colour to go by, light text means a dark page.
  const isOnDark = background ? isDark(background) : !isDark(page.color);
  const links = ["main a[href]", "a[href]"].flatMap((each) => [...document.querySelectorAll(each)].slice(0, 60));
  const colourful = links.find((link) => isColourful(getComputedStyle(link).color));
  const accent = colourful && getComputedStyle(colourful).color;
  probe.remove();

  const found = { font: page.fontFamily, text: page.color, background, accent };
  for (const [name, value] of Object.entries(found)) root.style.setProperty(`--site-${name}`, value ?? "");
  root.style.colorScheme = isOnDark ? "dark" : "light";
  root.dir = given.rightToLeft.includes(language) ? "rtl" : page.direction;
  root.lang = language;
}

// Calls back now, and whenever the page may have changed between light and dark.
function onThemeChange(callback) {
  callback();
  addEventListener("load", callback);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", callback);
  // Some pages change these attributes at every step of scrolling.
  let timer;
  const observer = new MutationObserver(() => {
    clearTimeout(timer);
    timer = setTimeout(callback, 40);
  });
  for (const element of [document.documentElement, document.body]) {
    observer.observe(element, { attributes: true });
    element.addEventListener("transitionend", (event) => event.target === element && callback());
  }
}

function whenReady(callback) {
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", callback);
  else callback();
}
