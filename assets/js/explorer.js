// The explorer: redraws the build's chart with Vega for the choice in the form and the URL.
"use strict";

(() => {
  const { element, load } = site;
  const form = document.querySelector(".explorer");
  const figure = document.getElementById("explorer");
  const status = form.querySelector("[role=status]");
  const boxes = [...form.querySelectorAll("[name=snapshots]")];
  const menus = [...form.querySelectorAll("select")];
  let latest = 0;

  /** Set the form from the URL, passing over anything that it does not offer. */
  function readAddress() {
    const asked = new URLSearchParams(location.search);
    for (const menu of menus) {
      menu.selectedIndex = Math.max(0, [...menu.options].findIndex(({ value }) => value === asked.get(menu.name)));
    }
    const names = asked.get("snapshots")?.split(",");
    const understood = boxes.some((box) => names?.includes(box.value)) || names?.[0] === "";
    for (const box of boxes) box.checked = !understood || names.includes(box.value);
  }

  function choice() {
    const snapshots = boxes.filter((box) => box.checked).map((box) => box.value);
    return { snapshots, ...Object.fromEntries(menus.map((menu) => [menu.name, menu.value])) };
  }

  /** The chosen rows of each layer, as the build's charts have them. */
  function datasets(metric, { snapshots, endpoints }) {
    const looks = new Map(snapshots.map((name) => [explorerData.snapshots[name].title, explorerData.snapshots[name]]));
    const record = (values) => {
      const row = Object.fromEntries(explorerData.fields.map((name, i) => [name, values[i]]));
      const place = row.at.toLocaleString("en");
      const marks = { mark: JSON.stringify([row.series, place, row.text]), owner: JSON.stringify([row.series]) };
      return { ...row, ...looks.get(row.series), ...marks, place, dash: [1, 0] };
    };
    const layers = Object.entries(metric.rules[endpoints]);
    return Object.fromEntries(layers.map(([name, rows]) => [name, rows.map(record).filter((row) => row.colour)]));
  }

  /** Draw off screen, so that a failure leaves the chart on show as it is. */
  async function draw(template, metric, data) {
    const spec = { ...structuredClone(template), datasets: { ...structuredClone(data), zero: metric.unit === "pp" ? [{ mean: 0 }] : [] } };
    spec.layer = spec.layer.filter((layer) => spec.datasets[layer.data.name].length);
    for (const { encoding } of spec.layer) {
      Object.assign(encoding.y.axis, { title: metric.title, format: metric.format });
      encoding.y.scale.zero = metric.unit !== "percent";
    }
    const holder = element("div");
    if (!data.joined.length) return document.createElementNS("http://www.w3.org/2000/svg", "svg");
    const { view } = await vegaEmbed(holder, spec, { renderer: "svg", ast: true, actions: false, defaultStyle: false, tooltip: false });
    const drawing = holder.querySelector("svg").cloneNode(true);
    view.finalize();
    for (const node of drawing.querySelectorAll("*")) {
      if (node.getAttribute("aria-label")?.startsWith("[")) node.dataset.mark = node.getAttribute("aria-label");
      for (const name of ["role", "aria-label", "aria-roledescription", "font-family"]) node.removeAttribute(name);
    }
    return drawing;
  }

  function finding(metric, rows) {
    const ranked = rows.filter((row) => row.at === explorerData.headline).sort((a, b) => a.mean - b.mean);
    if (!ranked.length) return "No results for this choice";
    const said = (row) => `${row.text.split(" (")[0]} on ${row.series}`;
    const range = ranked.length > 1 ? `from ${said(ranked[0])} to ${said(ranked.at(-1))}` : said(ranked[0]);
    return `After ${explorerData.headline} submissions: ${metric.label.toLowerCase()}, ${range}`;
  }

  function fillTable(table, metric, rows) {
    const names = [...new Set(rows.map((row) => row.series))];
    const heading = (text, scope, className = "") => element("th", { scope, className }, text);
    const line = (place) => {
      const cell = (name) => rows.find((row) => row.series === name && row.place === place)?.text ?? "";
      return element("tr", {}, heading(place, "row"), ...names.map((name) => element("td", { className: "right" }, cell(name))));
    };
    table.caption.textContent = metric.title;
    table.parentNode.ariaLabel = `${metric.label}: values`;
    table.tHead.rows[0].replaceChildren(heading("Submissions", "col"), ...names.map((name) => heading(name, "col", "right")));
    table.tBodies[0].replaceChildren(...[...new Set(rows.map((row) => row.place))].map(line));
  }

  function csv(metric, { endpoints }, rows) {
    const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
    const line = (row) => [quoted(metric.label), metric.unit, endpoints, quoted(row.series), row.at, row.mean, row.low, row.high, row.trials];
    return ["measure,unit,endpoints,series,submissions,mean,low,high,trials", ...rows.map(line), ""].join("\n");
  }

  /** The drawing as a file: titled, keyed, and with the theme's colours written out. */
  function standalone(drawing, title, rows) {
    const svg = drawing.cloneNode(true);
    const { width, height } = figure.querySelector(".plot > svg").viewBox.baseVal;
    const add = (tag, attributes, text = "") => {
      const node = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
      for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
      node.textContent = text;
      return node;
    };
    const looks = [...new Map(rows.map((row) => [row.series, row])).values()];
    const full = height + 70 + 20 * looks.length;
    svg.prepend(add("rect", { x: -20, y: -50, width: width + 40, height: full, fill: "var(--paper)" }));
    add("text", { y: -20, "font-size": 15, "font-weight": "bold", fill: "var(--ink)" }, title);
    looks.forEach(({ series, colour, shape }, i) => {
      add("path", { d: shape, transform: `translate(6,${height + 12 + 20 * i}) scale(4)`, fill: colour });
      add("text", { x: 18, y: height + 16 + 20 * i, "font-size": 12, fill: "var(--ink)" }, series);
    });
    const frame = { viewBox: `-20 -50 ${width + 40} ${full}`, width: width + 40, height: full, "font-family": "Helvetica, Arial, sans-serif" };
    for (const [name, value] of Object.entries(frame)) svg.setAttribute(name, value);
    const probe = figure.appendChild(element("span"));
    const fixed = (colour) => ((probe.style.color = colour), getComputedStyle(probe).color);
    const text = new XMLSerializer().serializeToString(svg).replace(/var\(--[\w-]+\)/g, fixed);
    probe.remove();
    return text;
  }

  function offer(link, type, content) {
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob([content], { type }));
    link.download = `explorer.${link.textContent.toLowerCase()}`;
  }

  async function update() {
    const turn = ++latest;
    const chosen = choice();
    figure.ariaBusy = "true";
    await Promise.all([load("vega.js"), load("explorer-data.js")]);
    const metric = explorerData.metrics[chosen.metric];
    const data = datasets(metric, chosen);
    const drawings = await Promise.all(explorerData.specs.map((spec) => draw(spec, metric, data)));
    if (turn !== latest) return;
    const rows = [...data.apart, ...data.joined];
    const rule = `Endpoint rule: ${form.endpoints.selectedOptions[0].text.toLowerCase()}.`;
    const [csvLink, svgLink] = figure.querySelectorAll("[download]");
    offer(csvLink, "text/csv", csv(metric, chosen, rows));
    offer(svgLink, "image/svg+xml", standalone(drawings[0], `${metric.label}. ${rule}`, rows));
    figure.querySelectorAll(".plot > svg").forEach((svg, i) => {
      svg.replaceChildren(...drawings[i].childNodes);
      svg.ariaLabel = `${metric.title} by submissions. The table below has the values.`;
    });
    fillTable(figure.querySelector("table"), metric, rows);
    figure.querySelector(".tip").replaceChildren();
    figure.querySelector(".chart-title").textContent = finding(metric, rows);
    figure.querySelector(".chart-subtitle").textContent = rule;
    figure.ariaBusy = "false";
    status.textContent = "";
  }

  function show() {
    update().catch(() => {
      figure.ariaBusy = "false";
      status.textContent = "This choice could not be drawn. The chart below still shows the last one.";
    });
  }

  form.addEventListener("change", () => {
    history.pushState(null, "", `?${new URLSearchParams(choice()).toString().replaceAll("%2C", ",")}`);
    show();
  });
  addEventListener("popstate", () => (readAddress(), show()));
  form.hidden = false;
  figure.querySelector(".legend")?.setAttribute("hidden", ""); // The form's boxes take its place.
  readAddress();
  if (location.search) show();
})();
