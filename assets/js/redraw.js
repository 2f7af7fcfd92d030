// Draws a figure again with Vega, and makes its downloads from what is then on show.
"use strict";

const redraw = (() => {
  const { element } = page;
  const built = new Map(); // Each figure's texts, as they are with every series on show

  function shape(tag, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }

  /** Off screen, so that a failure leaves the chart on show as it is. */
  async function draw(spec, empty = "Nothing to draw") {
    const layer = spec.layer.filter(({ data }) => spec.datasets[data.name].length);
    if (!Object.values(spec.datasets).some((rows) => rows[0]?.series)) {
      return shape("svg", {}, shape("text", { x: spec.padding.left + spec.width / 2, y: spec.padding.top + spec.height / 2, "text-anchor": "middle", "font-size": 14, fill: "var(--muted)" }, empty));
    }
    const holder = element("div");
    const options = { renderer: "svg", ast: true, actions: false, defaultStyle: false, tooltip: false };
    const { view } = await vegaEmbed(holder, structuredClone({ ...spec, layer }), options);
    const drawing = holder.querySelector("svg").cloneNode(true);
    view.finalize();
    for (const node of drawing.querySelectorAll("*")) {
      if (node.getAttribute("aria-label")?.startsWith("[")) node.dataset.mark = node.getAttribute("aria-label");
      for (const name of ["role", "aria-label", "aria-roledescription", "font-family"]) node.removeAttribute(name);
    }
    return drawing;
  }

  function show(plot, drawings, label) {
    plot.querySelectorAll(":scope > svg").forEach((svg, index) => {
      svg.replaceChildren(...drawings[index].childNodes);
      svg.ariaLabel = label ?? svg.ariaLabel;
    });
    page.clear(plot);
  }

  /** The figure as a file in the light colours: a card with its texts, or bare. */
  function standalone(figure, bare) {
    const plots = [...figure.querySelectorAll(".plot > svg:first-child")];
    const columns = Number(figure.className.match(/columns-(\d)/)[1]);
    const cell = plots[0].viewBox.baseVal.width + 20;
    const width = Math.max(columns * cell - 20, 720);
    const sheet = shape("g", {});
    let top = 0;
    const text = (x, y, size, fill, words, bold) => shape("text", { x, y, "font-size": size, "font-weight": bold ? "bold" : "normal", fill: `var(--${fill})` }, words);
    const write = (selector, size, fill, bold) => {
      const line = new RegExp(`\\S.{0,${Math.floor(width / size / 0.54)}}(?=\\s|$)`, "g");
      for (const words of bare ? [] : figure.querySelector(selector).textContent.match(line)) sheet.append(text(0, (top += size * 1.4), size, fill, words, bold));
    };
    const key = (scope, left, y, room) => {
      let x = room;
      for (const item of scope.querySelectorAll(":scope > .legend li:not([hidden]):not(:has([aria-pressed=false]))")) {
        const needed = 42 + 6.6 * item.dataset.series.length;
        if (x + needed > room) [x, y] = [0, y + 20];
        const swatch = item.querySelector("svg").cloneNode(true).childNodes;
        sheet.append(shape("g", { transform: `translate(${left + x},${y - 11})` }, ...swatch, text(29, 11, 12, "ink", item.dataset.series)));
        x += needed;
      }
      return y + 8;
    };
    write(".chart-title", 18, "ink", true);
    write(".chart-subtitle", 13, "muted");
    let row = (top = key(figure, 0, top, width));
    plots.forEach((plot, index) => {
      if (index % columns === 0) row = top;
      const [left, panel] = [(index % columns) * cell, plot.closest(".panel")];
      const title = panel.querySelector(".panel-title")?.textContent;
      if (title) sheet.append(text(left, row + 18, 14, "ink", title, true));
      const y = key(panel, left, row + (title ? 20 : 0), cell);
      sheet.append(shape("g", { transform: `translate(${left},${y})` }, ...plot.cloneNode(true).childNodes));
      top = Math.max(top, y + plot.viewBox.baseVal.height);
    });
    write("figcaption > p", 12, "muted");
    const margin = bare ? 4 : 24;
    const box = { x: -margin, y: -margin, width: width + 2 * margin, height: top + 2 * margin };
    const card = bare ? [] : [shape("rect", { ...box, fill: "var(--paper)" })];
    const frame = { viewBox: Object.values(box).join(" "), width: box.width, height: box.height, "font-family": "Helvetica, Arial, sans-serif" };
    const probe = figure.appendChild(element("span"));
    probe.style.colorScheme = "light";
    const fixed = (colour) => {
      probe.style.color = colour;
      return getComputedStyle(probe).color;
    };
    const file = new XMLSerializer().serializeToString(shape("svg", frame, ...card, sheet)).replace(/var\(--[\w-]+\)/g, fixed);
    probe.remove();
    return file;
  }

  function offer(figure, name, csv, whole = false) {
    const files = [[`${name}.csv`, csv], [`${name}.svg`, standalone(figure, false)], [`${name}-bare.svg`, standalone(figure, true)]];
    figure.querySelectorAll("[download]").forEach((link, index) => {
      link.hidden = !files[index] && !whole; // A PDF or PNG is of the whole figure.
      if (!files[index]) return;
      URL.revokeObjectURL(link.href);
      link.download = files[index][0];
      link.href = URL.createObjectURL(new Blob([files[index][1]], { type: index ? "image/svg+xml" : "text/csv" }));
    });
  }

  /** The scales of the plotted values that the build fixed. */
  function fixedScales(spec) {
    const channels = spec.layer.flatMap(({ encoding }) => [encoding.x, encoding.y]);
    return channels.filter((channel) => ["mean", "low", "high", "zero"].includes(channel?.field) && channel.scale?.domain).map(({ scale }) => scale);
  }

  /** Panels that shared a scale still do, and one that showed zero still does. */
  function refit(specs) {
    const before = specs.map((spec) => String(fixedScales(spec)[0]?.domain));
    specs.forEach((spec, index) => {
      const sets = specs.filter((_, other) => before[other] === before[index]).flatMap(({ datasets }) => Object.entries(datasets));
      const rows = sets.flatMap(([name, rows]) => (["labels", "ends"].includes(name) ? [] : rows));
      const values = rows.flatMap((row) => [row.mean, row.low, row.high]).filter(Number.isFinite);
      for (const scale of fixedScales(spec)) {
        const all = scale.domain[0] <= 0 && scale.domain[1] >= 0 ? [0, ...values] : values;
        if (Math.min(...all) < Math.max(...all)) scale.domain = [Math.min(...all), Math.max(...all)];
      }
    });
  }

  /** Put each line's name back at its end, and move names apart as curves.py does. */
  function placeNames(spec) {
    const { ends = [], ...others } = spec.datasets;
    const values = fixedScales(spec)[0]?.domain ?? Object.values(others).flat().flatMap((row) => [row.mean, row.low, row.high]).filter(Number.isFinite);
    const step = (20 * (Math.max(...values) - Math.min(...values))) / spec.height;
    for (const end of ends) end.mean = end.unmoved;
    for (let round = 0; round < 50; round++) {
      ends.slice(1).forEach((above, index) => {
        const overlap = Math.max(step - (above.mean - ends[index].mean), 0);
        ends[index].mean -= overlap / 2;
        above.mean += overlap / 2;
      });
    }
  }

  /** A finding is about every series, so it gives way to a plain account of those on show. */
  function describe(figure, hidden, rows) {
    const parts = [".chart-title", ".chart-subtitle", ".source"].map((part) => figure.querySelector(part));
    if (!built.has(figure)) built.set(figure, parts.map((part) => part.textContent));
    let [title, subtitle, source] = built.get(figure);
    if (hidden.length) {
      const all = figure.querySelectorAll(".legend li").length;
      const trials = rows.map((row) => row.trials).filter(Number.isFinite);
      const span = [...new Set([Math.min(...trials), Math.max(...trials)])].join(" to ");
      title = `${site.figures[figure.id].measures}: ${all - hidden.length} of ${all} series shown`;
      subtitle += ` Hidden: ${hidden.join("; ")}.`;
      source = source.replace(/ Trials behind each mean: .*/, trials.length ? ` Trials behind each mean: ${span}.` : "");
    }
    [title, subtitle, source].forEach((text, index) => (parts[index].textContent = text));
  }

  async function withChosenSeries(figure) {
    const { specs, heading, lines } = structuredClone(site.figures[figure.id]);
    const panels = [...figure.querySelectorAll(".panel")];
    const off = [...figure.querySelectorAll(".legend [aria-pressed=false]")];
    const hidden = panels.map((panel) => off.filter((key) => key.closest(".panel, .chart").contains(panel)).map((key) => key.parentNode.dataset.series));
    specs.forEach((widths, index) => {
      const shown = (row) => row.alone === false || !hidden[index].includes(row.series); // A label may be of several.
      for (const { datasets } of widths) {
        for (const name in datasets) datasets[name] = datasets[name].filter(shown);
        if (datasets.marks?.length === 0) datasets.labels = [];
      }
    });
    if (off.length) {
      specs[0].forEach((_, width) => refit(specs.map((widths) => widths[width])));
      specs.flat().forEach(placeNames);
    }
    const drawings = await Promise.all(specs.map((widths) => Promise.all(widths.map((spec) => draw(spec, "Every series here is hidden")))));
    panels.forEach((panel, index) => show(panel.querySelector(".plot"), drawings[index]));
    describe(figure, off.map((key) => key.name), specs.flatMap(([{ datasets }]) => Object.values(datasets).flat()));
    const kept = lines.filter(([panel, series]) => !hidden[panel].includes(series)).map((line) => line[2]);
    offer(figure, off.length ? `${figure.id}-chosen` : figure.id, [heading, ...kept, ""].join("\n"), !off.length);
  }

  return { draw, show, offer, withChosenSeries };
})();
