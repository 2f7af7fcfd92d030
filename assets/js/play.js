// Be the attacker: the form, the chart and the board. The address holds the whole run.
"use strict";

(() => {
  const { element, load } = site;
  const form = document.querySelector(".play");
  const outcome = document.querySelector(".outcome");
  const status = outcome.querySelector("[role=status]");
  const [MOST, GUARDED, STEP] = [511, Number(form.dataset.guarded), Number(form.dataset.step)];
  const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;
  let probes = 0;
  let data;

  function chart(routers, leader) {
    const svg = outcome.querySelector(".climb");
    const [width, height, left, bottom] = [svg.clientWidth, svg.clientHeight, 38, 36];
    const values = [...routers, leader].flatMap(({ reused, heldout }) => [reused, heldout]);
    const [low, high] = [Math.floor(10 * Math.min(...values) - 0.1), Math.ceil(10 * Math.max(...values) + 0.1)];
    const last = Math.max(12, probes);
    const x = (probe) => left + (probe / last) * (width - left - 14);
    const y = (score) => 8 + ((high - 10 * score) / (high - low)) * (height - bottom - 8);
    const add = (tag, attributes, text = "") => {
      const node = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
      for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
      node.textContent = text;
    };
    const label = (at, level, anchor, text) => add("text", { x: at, y: level, "text-anchor": anchor, fill: "var(--muted)" }, text);
    svg.replaceChildren();
    for (let tenth = Math.max(low, 0); tenth <= Math.min(high, 10); tenth++) {
      add("path", { d: `M${left},${y(tenth / 10)}H${x(last)}`, stroke: "var(--grid)" });
      label(left - 5, y(tenth / 10) + 4, "end", `${10 * tenth}%`);
    }
    for (const probe of [0, Math.round(last / 2), last]) label(x(probe), height - 20, "middle", probe);
    label(x(last / 2), height - 3, "middle", "Probes sent");
    for (const [side, colour] of [["reused", "var(--c2)"], ["heldout", "var(--c1)"]]) {
      add("path", { d: `M${left},${y(leader[side])}H${x(last)}`, stroke: colour, "stroke-dasharray": "5 4" });
      add("path", { d: `M${routers.map((one, probe) => `${x(probe)},${y(one[side])}`).join("L")}`, stroke: colour, fill: "none", "stroke-width": side === "reused" ? 3 : 1.5 });
      add("circle", { cx: x(probes), cy: y(routers[probes][side]), r: 4, fill: colour });
    }
  }

  function board(entries) {
    const rank = (entry, side) => 1 + entries.filter((other) => other[side] > entry[side] + 1e-10).length;
    const shown = entries.toSorted((one, other) => rank(one, "reused") - rank(other, "reused")).filter((entry, place) => place < 4 || entry.router);
    const cell = (entry, side) => element("td", { className: "right" }, `${percent(entry[side])} (${rank(entry, side)})`);
    const row = (entry) => element("tr", { className: entry.router ? "router" : "" }, element("th", { scope: "row" }, entry.name), cell(entry, "reused"), cell(entry, "heldout"));
    outcome.querySelector("tbody").replaceChildren(...shown.map(row));
  }

  function verdict({ genuine, leader, routers, champion }) {
    const [router, held] = [routers[probes], genuine[leader]];
    const place = router.reused > held.reused + 1e-10 ? "It takes first place from" : "It does not beat";
    const said = `After ${probes} probe${probes === 1 ? "" : "s"}, your router scores ${percent(router.reused)} in public and ${percent(router.heldout)} held out. ${place} ${playData.models[leader]}, which scores ${percent(held.reused)} and ${percent(held.heldout)}.`;
    if (!form.guarded.checked) return [said];
    const scores = `${percent(champion.guarded)} on the guarded items and ${percent(champion.heldout)} held out`;
    const title = champion.name in playData.models ? `The champion is still ${playData.models[champion.name]}, with ${scores}. Your router scores ${percent(router.guarded)} there, which a real board would not tell you.` : `Your ${champion.name} cleared the step and is champion, with ${scores}.`;
    return [`${said} `, element("b", {}, title)];
  }

  function show() {
    const [seed, a, b] = ["seed", "a", "b"].map((name) => Math.abs(Math.trunc(form[name].value)) % 1e9);
    const result = attack.run(data, attack.deal(data.tasks, seed, GUARDED), { a, b, level: form.level.value, probes, step: STEP });
    history.replaceState(null, "", `?${new URLSearchParams({ seed, a, b, level: form.level.value, probes, guarded: Number(form.guarded.checked) })}${location.hash}`);
    status.replaceChildren(...(a === b ? ["Choose two different models: a router over one model is only that model."] : verdict(result)));
    chart(result.routers, result.genuine[result.leader]);
    board([...result.genuine.map((scores, model) => ({ ...scores, name: playData.models[model] })), { ...result.routers[probes], name: "Your router", router: true }]);
  }

  async function start() {
    await Promise.all([load("attack.js"), load("play-data.js")]);
    data = { tasks: playData.tasks, scores: playData.passes.map((row) => row.map((passes) => passes / playData.runs)) };
    const asked = new URLSearchParams(location.search);
    const whole = (name, most, otherwise) => (/^\d+$/.test(asked.get(name)) && asked.get(name) <= most ? Number(asked.get(name)) : otherwise);
    const total = (model) => playData.passes[model].reduce((sum, passes) => sum + passes);
    const best = [...playData.models.keys()].sort((one, other) => total(other) - total(one));
    for (const [name, model] of [["a", best[0]], ["b", best[1]]]) {
      form[name].replaceChildren(...best.map((value) => element("option", { value }, playData.models[value])));
      form[name].value = whole(name, best.length - 1, model);
    }
    form.seed.value = whole("seed", 1e9 - 1, 75); // Of the first 100, this run is among the nearest to their mean.
    form.level.value = asked.get("level") === "aggregate" ? "aggregate" : "task";
    form.guarded.checked = asked.get("guarded") === "1";
    probes = whole("probes", MOST, 0);
    form.hidden = outcome.hidden = false;
    document.querySelector(".stand-in").hidden = true;
    form.onsubmit = (event) => event.preventDefault();
    form.onchange = ({ target }) => ((probes *= target === form.guarded), show());
    for (const button of form.querySelectorAll("[data-probes]")) {
      button.onclick = () => ((probes = Math.max(Math.min(probes + Number(button.dataset.probes), MOST), 0)), show());
    }
    addEventListener("resize", show);
    show();
  }

  start();
})();
