// What every page of the site adds to page.js: the theme, the menu, the search box and legends
// that hide series. The heavier scripts load on demand.
"use strict";

const site = (() => {
  const { element } = page;
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const folder = new URL(".", document.currentScript.src);
  const loading = new Map();

  /** Run another of the site's scripts, once it loads. Modules and fetch() would not work from file://. */
  function load(name) {
    if (!loading.has(name)) {
      const script = element("script", { src: new URL(name, folder) });
      const loaded = new Promise((resolve, reject) => {
        script.onload = resolve;
        script.onerror = () => reject(new Error(`The script ${name.split("/").pop()} could not be loaded.`));
      });
      loaded.catch(() => loading.delete(name));
      loading.set(name, loaded);
      document.head.append(script);
    }
    return loading.get(name);
  }

  /** Read or write the chosen theme. A browser may refuse storage. */
  function storedTheme(theme) {
    try {
      return theme ? localStorage.setItem("theme", theme) : localStorage.getItem("theme");
    } catch {
      return null;
    }
  }

  function setUpTheme(button) {
    const dark = () => (root.dataset.theme ?? (system.matches ? "dark" : "light")) === "dark";
    const show = () => button.setAttribute("aria-pressed", dark());
    button.hidden = false;
    button.onclick = () => {
      root.dataset.theme = dark() ? "light" : "dark";
      storedTheme(root.dataset.theme);
      show();
    };
    system.addEventListener("change", show);
    show();
  }

  function setUpMenu(menu) {
    addEventListener("click", (event) => (menu.open &&= menu.contains(event.target)));
    addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !menu.open) return;
      menu.open = false;
      menu.querySelector("summary").focus();
    });
  }

  /** The box opens at once, so that it keeps what is typed while the index loads. */
  function setUpSearch(dialog) {
    const [box, status, list] = ["input", "[role=status]", "ol"].map((part) => dialog.querySelector(part));
    const button = document.querySelector(".find");

    async function update() {
      status.textContent = "Loading…";
      try {
        await Promise.all([load("search.js"), load("search-index.js")]);
      } catch (error) {
        status.textContent = `${error.message} Type again to retry.`;
        return;
      }
      const found = search.find(box.value);
      list.replaceChildren(...found.slice(0, 30).map(search.result));
      status.textContent = box.value.trim() ? `Sections found: ${found.length}` : "";
    }

    function open() {
      if (!dialog.open) dialog.showModal();
      box.select();
      update();
    }

    button.hidden = false;
    button.onclick = open;
    box.oninput = update;
    dialog.onclick = ({ target }) => {
      if (target.closest("a, button")) dialog.close();
    };
    dialog.onkeydown = (event) => {
      const stops = [box, ...list.querySelectorAll("a")];
      const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (move) stops[stops.indexOf(document.activeElement) + move]?.focus();
      else if (event.key === "Enter" && event.target === box) update().then(() => list.querySelector("a")?.click());
      else if (event.key === "Escape") dialog.close();
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", (event) => {
      const modified = event.ctrlKey || event.metaKey;
      if (modified ? event.key !== "k" : event.key !== "/" || event.target.closest("input, select")) return;
      event.preventDefault();
      open();
    });
  }

  /** Make a figure's legends hide series. The address holds the hidden ones, as hide-FIGURE=SERIES. */
  function setUpLegends(figure) {
    const parameter = `hide-${figure.id}`;
    const notice = element("p", { className: "failure", role: "alert" });
    const keys = [...figure.querySelectorAll(".legend li")].map((item) => {
      const panel = item.closest(".panel")?.querySelector(".panel-title");
      const name = panel ? `${panel.textContent}: ${item.dataset.series}` : item.dataset.series;
      return item.appendChild(element("button", { type: "button", name, ariaPressed: "true" }, ...item.childNodes));
    });
    const pressed = () => keys.filter((key) => key.ariaPressed === "false").map((key) => key.name);
    const asked = () => new URLSearchParams(location.search).getAll(parameter);
    let drawn = [];
    let drawing = Promise.resolve();

    function mark(hidden) {
      for (const key of keys) key.ariaPressed = String(!hidden.includes(key.name));
      const address = new URL(location);
      address.searchParams.delete(parameter);
      for (const name of pressed()) address.searchParams.append(parameter, name);
      history.replaceState(null, "", address);
    }

    async function draw() {
      const hidden = pressed();
      figure.ariaBusy = "true";
      try {
        await Promise.all(["redraw.js", "vega.js", `../${figure.dataset.src}`].map(load));
        await redraw.withChosenSeries(figure);
        drawn = hidden;
        notice.textContent = "";
      } catch (error) {
        mark(drawn);
        notice.textContent = `The chart is unchanged. ${error.message} Try again.`;
      }
      figure.ariaBusy = "false";
    }

    function hide(names) {
      if (JSON.stringify(names) === JSON.stringify(pressed())) return;
      mark(names);
      figure.ariaBusy = "true";
      drawing = drawing.then(draw);
    }

    for (const key of keys) {
      key.onclick = () => hide(key.ariaPressed === "true" ? [...pressed(), key.name] : pressed().filter((name) => name !== key.name));
    }
    for (const link of figure.querySelectorAll("[download]")) {
      link.onclick = (event) => {
        if (figure.ariaBusy !== "true") return;
        event.preventDefault(); // The file is of the last picture, so wait for the next.
        drawing.then(() => link.hidden || notice.textContent || link.click());
      };
    }
    figure.querySelector(".panels").before(notice);
    addEventListener("popstate", () => hide(asked()));
    hide(asked());
  }

  if (["light", "dark"].includes(storedTheme())) root.dataset.theme = storedTheme();
  addEventListener("DOMContentLoaded", () => {
    setUpTheme(document.querySelector(".theme"));
    document.querySelectorAll(".menu").forEach(setUpMenu);
    document.querySelectorAll(".search").forEach(setUpSearch);
    document.querySelectorAll(".chart[data-src]").forEach(setUpLegends);
  });
  return { load, figures: {} };
})();
