// A menu is a <details> element. Arrow keys move through it. Escape, a click elsewhere or leaving it closes it.
function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keyup", (event) => event.key === "Tab" && closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  const menu = event.target.closest(".menu");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") {
    menu?.querySelector("summary").focus();
    closeMenus(null);
  } else if (step && menu && !event.target.matches("input, select, textarea")) {
    const items = [...menu.querySelectorAll("summary, a, button")];
    menu.open = true;
    items.at((items.indexOf(event.target) + step) % items.length).focus();
    event.preventDefault();
  }
});
