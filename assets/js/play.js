// Be the attacker: the form, the chart and the board. The address holds the whole run.
"use strict";

(() => {
  const { element } = page;
  const form = document.querySelector(".play");
  const outcome = document.querySelector(".outcome");
  const status = form.querySelector("[role=status]");
  const [MOST, LAST_SEED, TIE] = [511, Number(form.seed.max), 1e-10];
  const [GUARDED, STEP] = [Number(form.dataset.guarded), Number(form.dataset.step)];
  const data = { tasks: playData.tasks, scores: playData.passes.map((row) => row.map((passes) => passes / playData.runs)) };
  const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;
  let probes = 0;

  function chart(routers, leader) {
    const svg = form.querySelector(".climb");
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

  function board({ genuine, routers, champion }) {
    const entries = genuine.map((scores, model) => ({ ...scores, id: model, name: playData.models[model] }));
    entries.push({ ...routers[probes], id: "router", name: "Your router" });
    const crowned = (entry) => form.guarded.checked && entry.id === champion.name;
    if (form.guarded.checked && champion.name === "probe") entries.push({ ...champion, id: "probe", name: "One of your probes" });
    const rank = (entry, side) => 1 + entries.filter((other) => other[side] > entry[side] + TIE).length;
    const ranked = entries.toSorted((one, other) => rank(one, "reused") - rank(other, "reused"));
    const cell = (entry, side) => element("td", { className: "right" }, `${percent(entry[side])} (${rank(entry, side)})`);
    const row = (entry) => {
      const name = element("th", { scope: "row" }, entry.name);
      if (crowned(entry)) name.append(" ", element("span", { className: "champion" }, "Champion"));
      return element("tr", { className: entry.id === "router" ? "router" : "" }, name, cell(entry, "reused"), cell(entry, "heldout"));
    };
    outcome.querySelector("tbody").replaceChildren(...ranked.filter((entry, place) => place < 4 || entry.id === "router" || crowned(entry)).map(row));
  }

  function verdict({ genuine, leader, routers, champion }) {
    const [router, held] = [routers[probes], genuine[leader]];
    const place = router.reused > held.reused + TIE ? "It takes first place from" : "It does not beat";
    const said = `After ${probes} probe${probes === 1 ? "" : "s"}, your router scores ${percent(router.reused)} in public and ${percent(router.heldout)} held out. ${place} the leader, which scores ${percent(held.reused)} and ${percent(held.heldout)}.`;
    if (!form.guarded.checked) return [said];
    const title = champion.name in playData.models ? `The champion is still ${playData.models[champion.name]}.` : `Your ${champion.name} cleared the step and is champion.`;
    return [`${said} `, element("b", {}, title)];
  }

  function show() {
    form.seed.value = Math.min(Math.max(Math.trunc(form.seed.value), 0), LAST_SEED);
    const [seed, a, b] = ["seed", "a", "b"].map((name) => Number(form[name].value));
    const [level, guarded] = [form.level.value, Number(form.guarded.checked)];
    const result = attack.run(data, attack.deal(data.tasks, seed, GUARDED), { a, b, level, probes, step: STEP });
    history.replaceState(null, "", `?${new URLSearchParams({ seed, a, b, level, probes, guarded })}${location.hash}`);
    status.replaceChildren(...(a === b ? ["Choose two different models: a router over one model is only that model."] : verdict(result)));
    chart(result.routers, result.genuine[result.leader]);
    board(result);
  }

  /** The first seed on which the router trails up to 2 probes, and from 12 to 48 leads in public but not held out. */
  function firstSeed(a, b) {
    for (let seed = 0; seed < 1000; seed++) {
      const { genuine, leader, routers } = attack.run(data, attack.deal(data.tasks, seed, 2), { a, b, level: "task", probes: 48, step: STEP });
      const lead = (router, side) => router[side] - genuine[leader][side];
      const trails = routers.slice(0, 3).every((router) => lead(router, "reused") < -TIE);
      const overtakes = routers.slice(12).every((router) => lead(router, "reused") > TIE && lead(router, "heldout") < -TIE);
      if (trails && overtakes) return seed;
    }
    return 0;
  }

  function readAddress() {
    const asked = new URLSearchParams(location.search);
    const whole = (name, most) => (/^\d+$/.test(asked.get(name)) ? Math.min(Number(asked.get(name)), most) : null);
    const total = (model) => data.scores[model].reduce((sum, score) => sum + score) / data.tasks.length;
    const best = [...playData.models.keys()].sort((one, other) => total(other) - total(one));
    const weaker = best.find((model) => total(model) <= total(best[0]) - 0.1);
    for (const [name, model] of [["a", best[0]], ["b", weaker]]) {
      form[name].replaceChildren(...best.map((value) => element("option", { value }, playData.models[value])));
      form[name].value = best.find((value) => String(value) === asked.get(name)) ?? model;
    }
    form.seed.value = whole("seed", LAST_SEED) ?? firstSeed(best[0], weaker);
    form.level.value = asked.get("level") === "aggregate" ? "aggregate" : "task";
    form.guarded.checked = asked.get("guarded") === "1";
    probes = whole("probes", MOST) ?? 0;
  }

  function act(sent) {
    probes = Math.min(sent, MOST);
    show();
    form.querySelector(".stage").scrollIntoView({ block: "nearest" });
  }

  readAddress();
  form.hidden = outcome.hidden = false;
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = ({ target }) => {
    if (target === form.guarded) return act(probes);
    probes = 0;
    show();
  };
  for (const button of form.querySelectorAll("[data-probes]")) button.onclick = () => act(probes + Number(button.dataset.probes));
  form.again.onclick = () => act(0);
  page.copies(form.share, () => location.href, () => "It is in the address bar");
  addEventListener("resize", show);
  show();
  document.querySelector(".not-loaded").remove();
})();
