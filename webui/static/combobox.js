// Turns an input into an ARIA combobox. `load(signal)` resolves to options: {text} completes the query, and
// {text, detail, open} calls `open`. All of it is put in as text.
function combobox(input, load) {
  const list = document.createElement("ul");
  let options = [], active = -1, typed = "", pending, timer;
  list.id = "completions";
  list.hidden = true;
  list.setAttribute("role", "listbox");
  list.setAttribute("aria-label", input.getAttribute("aria-label"));
  input.form.append(list);
  input.setAttribute("role", "combobox");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  input.setAttribute("aria-expanded", false);

  function item(option, number) {
    const row = document.createElement("li"), text = document.createElement("bdi");
    const known = !option.open && option.text.toLowerCase().startsWith(typed.toLowerCase()) ? typed.length : 0;
    text.append(option.text.slice(0, known), Object.assign(document.createElement("b"), { textContent: option.text.slice(known) }));
    row.append(text);
    if (option.detail) row.append(Object.assign(document.createElement("small"), { textContent: option.detail, dir: "auto" }));
    row.id = `completion-${number}`;
    row.setAttribute("role", "option");
    row.addEventListener("click", () => choose(option));
    return row;
  }

  function show(found) {
    options = found;
    list.replaceChildren(...found.map(item));
    list.hidden = !found.length;
    input.setAttribute("aria-expanded", !list.hidden);
    activate(-1);
  }

  function activate(number) {
    active = number;
    [...list.children].forEach((row, each) => row.setAttribute("aria-selected", each === number));
    if (number < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `completion-${number}`);
  }

  function cancel() {
    clearTimeout(timer);
    pending?.abort();
  }

  function close() {
    cancel();
    show([]);
  }

  function choose(option) {
    close();
    if (option.open) return option.open();
    input.value = option.text;
    input.form.requestSubmit();
  }

  input.addEventListener("input", () => {
    cancel();
    activate(-1);
    typed = input.value;
    if (!typed.trim()) return close();
    const { signal } = (pending = new AbortController());
    // Overtaken by the next key, or offline: either way the box still searches.
    timer = setTimeout(() => load(signal).then(show, () => signal.aborted || show([])), 60);
  });
  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      activate(((active + 1 + step + options.length + 1) % (options.length + 1)) - 1);
      input.value = active < 0 || options[active].open ? typed : options[active].text;
    } else if (event.key === "Escape") {
      input.value = typed;
      close();
    } else if (event.key === "Enter" && active >= 0) choose(options[active]);
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the input keeps the focus
}
