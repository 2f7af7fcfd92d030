// What every page runs: the theme switch, the menu, and the controls that load the rest on demand.
"use strict";

const site = (() => {
  const folder = new URL(".", document.currentScript.src);
  const loading = new Map();

  /** Run another of the site's scripts, once it loads. Modules and fetch() would not work from file://. */
  function load(name) {
    if (!loading.has(name)) {
      const script = Object.assign(document.createElement("script"), { src: new URL(name, folder) });
      const loaded = new Promise((onload, onerror) => Object.assign(script, { onload, onerror }));
      loaded.catch(() => loading.delete(name));
      loading.set(name, loaded);
      document.head.append(script);
    }
    return loading.get(name);
  }

  function element(tag, properties = {}, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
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
      storedTheme((root.dataset.theme = dark() ? "light" : "dark"));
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

  function setUpSearch(button) {
    const open = () => load("search.js").then(() => search.open());
    button.hidden = false;
    button.onclick = open;
    addEventListener("keydown", (event) => {
      const modified = event.ctrlKey || event.metaKey;
      if (modified ? event.key !== "k" : event.key !== "/" || event.target.closest("input, select")) return;
      event.preventDefault();
      open();
    });
  }

  function addCopyButton(code) {
    const button = element("button", { type: "button", className: "copy", ariaLive: "polite" }, "Copy");
    button.onblur = () => (button.textContent = "Copy");
    button.onclick = async () => {
      try {
        await navigator.clipboard.writeText(code.textContent.trimEnd());
        button.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(code);
        button.textContent = "Selected: press Ctrl+C";
      }
    };
    const frame = element("div", { className: "code" }, button);
    code.replaceWith(frame);
    frame.append(code);
  }

  /** Make a figure's plots focusable and its legend a row of toggles. The rest loads on first use. */
  function setUpChart(figure) {
    const forward = (target, types, action) => {
      for (const type of types) {
        target.addEventListener(type, (event) => load("charts.js").then(() => charts[action](target, event)));
      }
    };
    for (const plot of figure.querySelectorAll(".plot")) {
      Object.assign(plot, { tabIndex: 0, role: "group", ariaLabel: "Chart. The arrow keys read its values." });
      plot.append(element("div", { className: "tip", role: "status" }));
      plot.addEventListener("keydown", (event) => /^(Arrow|Home|End)/.test(event.key) && !event.altKey && event.preventDefault());
      forward(plot, ["pointermove", "pointerdown"], "point");
      forward(plot, ["focus", "keydown"], "step");
      forward(plot, ["pointerleave", "blur"], "leave");
    }
    for (const item of figure.querySelectorAll("[data-src] .legend li")) {
      const button = element("button", { type: "button", ariaPressed: "true" }, ...item.childNodes);
      item.append(button);
      forward(button, ["click"], "toggle");
    }
  }

  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  if (["light", "dark"].includes(storedTheme())) root.dataset.theme = storedTheme();

  addEventListener("DOMContentLoaded", () => {
    setUpTheme(document.querySelector(".theme"));
    document.querySelectorAll(".menu").forEach(setUpMenu);
    document.querySelectorAll(".find").forEach(setUpSearch);
    document.querySelectorAll("pre").forEach(addCopyButton);
    const hint = ({ target }) => target.classList.toggle("more-right", target.scrollWidth > target.clientWidth + 1);
    const tables = new ResizeObserver((changes) => requestAnimationFrame(() => changes.forEach(hint)));
    document.querySelectorAll(".scroll").forEach((table) => tables.observe(table));
    document.querySelectorAll(".chart").forEach(setUpChart);
  });
  return { load, element, figures: {} };
})();
