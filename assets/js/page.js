// What the site shares with a report, an audit and a board: copy buttons, the hint on wide
// tables, and a chart's values on hover, tap and focus.
// Each mark of a chart has data-mark: [series] for a line or band, [series, place, value] for a value.
"use strict";

const page = (() => {
  const LEVELS = ["No attack", "Every budget"];

  function element(tag, properties = {}, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  /** Make a control copy `text()` and say so. If the browser refuses, it says `otherwise()`. */
  function copies(control, text, otherwise) {
    const label = control.textContent;
    let reset;
    control.ariaLive = "polite";
    control.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(text());
        control.textContent = "Copied";
      } catch {
        control.textContent = otherwise();
      }
      clearTimeout(reset);
      reset = setTimeout(() => (control.textContent = label), 3000);
    });
  }

  function addCopyButton(code) {
    const button = element("button", { type: "button", className: "copy" }, "Copy");
    const select = () => {
      getSelection().selectAllChildren(code);
      return "Selected: press Ctrl+C";
    };
    copies(button, () => code.textContent.trimEnd(), select);
    const frame = element("div", { className: "code" }, button);
    code.replaceWith(frame);
    frame.append(code);
  }

  /** The values now on show in a plot, in reading order. */
  function values(plot) {
    const found = [];
    for (const node of plot.querySelectorAll("[data-mark]")) {
      const [series, place, text] = JSON.parse(node.dataset.mark);
      const box = node.getBoundingClientRect();
      if (text !== undefined && box.width + box.height > 0) found.push({ node, series, place, text, box });
    }
    const number = (value) => Number(value.place.replaceAll(",", "")) || 0;
    return found.sort((a, b) => number(a) - number(b));
  }

  function clear(plot) {
    plot.querySelectorAll(".current").forEach((node) => node.classList.remove("current"));
    plot.querySelector(".tip").replaceChildren();
  }

  /** Show one value, with those of the other series at the same place. */
  function show(plot, chosen, all) {
    if (!chosen || chosen.node.classList.contains("current")) return;
    clear(plot);
    chosen.node.classList.add("current");
    const heading = /^[\d,]+$/.test(chosen.place) ? `${plot.dataset.across}: ${chosen.place}` : chosen.place;
    const rows = all.filter((value) => value.place === chosen.place).sort((a, b) => a.box.top - b.box.top);
    const tip = plot.querySelector(".tip");
    tip.append(element("b", {}, heading), ...rows.map((value) => row(value, value === chosen, heading)));
    place(tip, plot.getBoundingClientRect(), chosen.box);
  }

  function row({ node, series, text }, nearest, heading) {
    const dot = element("i");
    dot.style.background = node.getAttribute("stroke") ?? node.getAttribute("fill");
    const name = element("span", {}, series === heading || text.startsWith(series) ? "" : series);
    return element("p", { className: nearest ? "nearest" : "" }, dot, name, element("span", {}, text));
  }

  /** Beside the mark where there is room, else above or below it; always within the plot's width. */
  function place(tip, frame, box) {
    tip.style.left = "0";
    const { offsetWidth: width, offsetHeight: height } = tip;
    const [x, y] = [box.right - frame.left, box.top - frame.top];
    const beside = [x + 14, x - 24 - width].find((left) => left >= 0 && left + width <= frame.width);
    tip.style.left = `${beside ?? Math.max(0, Math.min(x - width / 2, frame.width - width))}px`;
    const apart = y > height + 16 ? y - height - 16 : y + 26;
    tip.style.top = `${beside === undefined ? apart : Math.max(0, y - height / 2)}px`;
  }

  function point(plot, { clientX: x, clientY: y }) {
    const all = values(plot);
    const distance = ({ box, place }) =>
      Math.hypot(Math.max(box.left - x, 0, x - box.right), Math.max(box.top - y, 0, y - box.bottom)) +
      (LEVELS.includes(place) ? 12 : 0); // A level line spans the plot, and would hide the points near it.
    show(plot, all.reduce((best, value) => (distance(value) < distance(best) ? value : best), all[0]), all);
  }

  function step(plot, { type, key }) {
    if (key === "Escape") return clear(plot);
    const all = values(plot);
    const now = all.findIndex(({ node }) => node.classList.contains("current"));
    if (type === "focus") return now < 0 && show(plot, all[0], all);
    const next = { ArrowRight: now + 1, ArrowDown: now + 1, ArrowLeft: now - 1, ArrowUp: now - 1, Home: 0, End: all.length - 1 };
    show(plot, all[next[key]], all);
  }

  function setUpPlot(plot) {
    Object.assign(plot, { tabIndex: 0, role: "group", ariaLabel: "Chart. The arrow keys read its values." });
    plot.append(element("div", { className: "tip", role: "status" }));
    plot.onpointermove = plot.onpointerdown = (event) => point(plot, event);
    plot.onfocus = (event) => step(plot, event);
    plot.onkeydown = (event) => {
      if (event.altKey) return;
      if (/^(Arrow|Home|End)/.test(event.key)) event.preventDefault();
      step(plot, event);
    };
    // A finger leaves the screen after every tap; its value stays until the focus moves on.
    plot.onpointerleave = plot.onblur = ({ pointerType }) => {
      if (pointerType !== "touch") clear(plot);
    };
  }

  addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll("pre").forEach(addCopyButton);
    document.querySelectorAll(".plot").forEach(setUpPlot);
    // The link is an anchor, so it takes in whatever choices the address holds.
    document.querySelectorAll(".permalink").forEach((link) => copies(link, () => link.href, () => "In the address bar"));
    const hint = ({ target }) => target.classList.toggle("more-right", target.scrollWidth > target.clientWidth + 1);
    const tables = new ResizeObserver((changes) => requestAnimationFrame(() => changes.forEach(hint)));
    document.querySelectorAll(".scroll").forEach((table) => tables.observe(table));
  });
  return { element, copies, clear };
})();
