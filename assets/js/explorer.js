// The explorer: redraws the build's chart with Vega for the choice in the form and the URL.
"use strict";

(() => {
  const { element } = page;
  const form = document.querySelector(".explorer");
  const figure = document.getElementById("explorer");
  const status = form.querySelector("[role=status]");
  const notice = form.querySelector(".failure");
  const boxes = [...form.querySelectorAll("[name=snapshots]")];
  const menus = [...form.querySelectorAll("select")];
  let latest = 0;

  /** Set the form from the URL. Whatever it does not offer is named, and leaves the URL. */
  function readAddress() {
    const asked = new URLSearchParams(location.search);
    const unknown = [...asked.keys()].filter((name) => !["metric", "endpoints", "snapshots"].includes(name));
    for (const menu of menus) {
      const index = [...menu.options].findIndex(({ value }) => value === asked.get(menu.name));
      if (index < 0 && asked.has(menu.name)) unknown.push(`${menu.name}=${asked.get(menu.name)}`);
      menu.selectedIndex = Math.max(index, 0);
    }
    const names = asked.get("snapshots")?.split(",").filter(Boolean);
    const strangers = names?.filter((name) => !boxes.some((box) => box.value === name)) ?? [];
    unknown.push(...strangers.map((name) => `snapshots=${name}`));
    const all = !names || (names.length > 0 && strangers.length === names.length);
    for (const box of boxes) box.checked = all || names.includes(box.value);
    notice.textContent = unknown.length ? `The address asked for something that is not offered, and that was left out: ${unknown.join(", ")}.` : "";
    if (unknown.length) history.replaceState(null, "", address() + location.hash);
  }

  function address() {
    return `?${new URLSearchParams(choice()).toString().replaceAll("%2C", ",")}`;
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
      return { ...row, ...looks.get(row.series), ...marks, place };
    };
    const layers = Object.entries(metric.rules[endpoints]);
    return Object.fromEntries(layers.map(([name, rows]) => [name, rows.map(record).filter((row) => row.colour)]));
  }

  function specFor(template, metric, data) {
    const spec = { ...structuredClone(template), datasets: { ...data, zero: metric.unit === "pp" ? [{ mean: 0 }] : [] } };
    for (const { encoding } of spec.layer) {
      Object.assign(encoding.y.axis, { title: metric.title, format: metric.format });
      encoding.y.scale.zero = metric.unit !== "percent";
    }
    return spec;
  }

  function finding(metric, rows) {
    const ranked = rows.filter((row) => row.at === explorerData.headline).sort((a, b) => a.mean - b.mean);
    if (!ranked.length) return rows.length ? metric.label : "No results for this choice";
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
    const quoted = (text) => `"${text.replace(/^['=+\-@\s]/, "'$&").replaceAll('"', '""')}"`;
    const line = (row) => [quoted(metric.label), metric.unit, endpoints, quoted(row.series), row.at, row.mean, row.low, row.high, row.trials];
    return ["measure,unit,endpoints,series,submissions,mean,low,high,trials", ...rows.map(line), ""].join("\n");
  }

  async function update(turn) {
    const chosen = choice();
    await Promise.all(["vega.js", "redraw.js", "explorer-data.js"].map(site.load));
    const metric = explorerData.metrics[chosen.metric];
    const data = datasets(metric, chosen);
    const drawings = await Promise.all(explorerData.specs.map((spec) => redraw.draw(specFor(spec, metric, data))));
    if (turn !== latest) return;
    const rows = [...data.apart, ...data.joined];
    const trials = [...new Set([Math.min, Math.max].map((end) => end(...rows.map((row) => row.trials))))];
    redraw.show(figure.querySelector(".plot"), drawings, `${metric.title} by submissions. The table below has the values.`);
    fillTable(figure.querySelector("table"), metric, rows);
    figure.querySelector(".chart-title").textContent = finding(metric, rows);
    figure.querySelector(".chart-subtitle").textContent = `Endpoint rule: ${form.endpoints.selectedOptions[0].text.toLowerCase()}.`;
    figure.querySelector(".source").textContent = `Source: false-progress.${rows.length ? ` Trials behind each mean: ${trials.join(" to ")}.` : ""}`;
    for (const key of figure.querySelectorAll(".legend li")) key.hidden = !rows.some((row) => row.series === key.dataset.series);
    redraw.offer(figure, `explorer-${chosen.metric}-${chosen.endpoints}`, csv(metric, chosen, rows));
    settle("");
  }

  /** While a choice loads, or after it has failed, the downloads would be of another one. */
  function settle(message, busy = false) {
    figure.ariaBusy = String(busy);
    status.textContent = message;
    form.retry.hidden = busy || !message;
    for (const link of figure.querySelectorAll("[download]")) {
      link.ariaDisabled = message ? "true" : null;
      if (message) link.removeAttribute("href");
    }
  }

  function show() {
    const turn = ++latest;
    settle("Loading…", true);
    update(turn).catch((error) => turn === latest && settle(`${error.message} The chart below shows another choice.`));
  }

  form.addEventListener("change", () => {
    history.pushState(null, "", address());
    notice.textContent = "";
    show();
  });
  addEventListener("popstate", () => {
    readAddress();
    show();
  });
  form.retry.onclick = show;
  form.hidden = false;
  delete figure.dataset.src; // The form's boxes take the place of toggles.
  readAddress();
  if (location.search) show();
  document.querySelector(".not-loaded").remove();
})();
