// A menu is a <details> element. Arrow keys move through it. Escape, a click elsewhere or leaving it closes it.
function closeMenus(except, root = document) {
  for (const menu of root.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

// `root` is the document, or the results inside another site's page.
function watchMenus(root) {
  document.addEventListener("click", (event) => closeMenus(event.composedPath()[0], root));
  root.addEventListener("keyup", (event) => event.key === "Tab" && closeMenus(event.target, root));
  root.addEventListener("keydown", (event) => {
    const menu = event.target.closest(".menu");
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") {
      menu?.querySelector("summary").focus();
      closeMenus(null, root);
    } else if (step && menu && !event.target.matches("input, select, textarea")) {
      const items = [...menu.querySelectorAll("summary, a, button")];
      menu.open = true;
      items.at((items.indexOf(event.target) + step) % items.length).focus();
      event.preventDefault();
    }
  });
}
