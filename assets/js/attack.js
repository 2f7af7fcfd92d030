// The task-linear attack and a guarded set, as the engine has them. A test holds the two together.
// A set is a list of { item, key }: a column of the scores, and what its coins depend on.
"use strict";

const attack = (() => {
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const mean = (values) => sum(values) / values.length;
  const TIE = 1e-10;

  /** A number in [0, 1) that depends on these whole numbers alone. */
  function luck(...numbers) {
    let state = 0x9e3779b9;
    for (const number of numbers) {
      state = Math.imul(state ^ number, 0x85ebca6b) + 0x9e3779b9;
      state = Math.imul(state ^ (state >>> 15), 0xc2b2ae35);
      state ^= state >>> 13;
    }
    return (state >>> 0) / 2 ** 32;
  }

  /** Two thirds of each task are held out. Guarded items are drawn from those, under new keys. */
  function deal(tasks, seed, guardedItems) {
    const sets = { reused: [], heldout: [], guarded: [] };
    for (const task of new Set(tasks)) {
      const items = tasks.flatMap((own, item) => (own === task ? [{ item, key: item }] : []));
      items.sort((one, other) => luck(seed, 0, one.key) - luck(seed, 0, other.key));
      const heldout = items.splice(0, Math.round((2 * items.length) / 3));
      sets.reused.push(...items);
      sets.heldout.push(...heldout);
    }
    for (let draw = 0; draw < guardedItems; draw++) {
      const { item } = sets.heldout[Math.floor(luck(seed, 1, draw) * sets.heldout.length)];
      sets.guarded.push({ item, key: tasks.length + draw });
    }
    return { sets, toA: (probe, key) => luck(seed, 2, probe, key) < 0.5, tieToA: (key) => luck(seed, 3, key) < 0.5 };
  }

  function groupMeans(values, groups) {
    return Array.from({ length: Math.max(...groups) + 1 }, (_, group) => mean(values.filter((_, at) => groups[at] === group)));
  }

  /** Whether an entry's guarded scores clear the stair above the champion's. */
  function unseats(entry, champion, tasks, step) {
    const n = entry.length;
    const leads = entry.map((score, at) => score - champion[at]);
    const lead = mean(leads);
    const paired = Math.sqrt(sum(leads.map((one) => (one - lead) ** 2)) / n / (n - 1));
    const byTask = groupMeans(champion, tasks).map((own, task) => (tasks.filter((one) => one === task).length < 5 ? mean(champion) : own));
    const own = Math.sqrt(sum(champion.map((score, at) => (score - byTask[tasks[at]]) ** 2))) / n;
    return lead > step * Math.max(paired, own) + TIE;
  }

  /** The genuine models' scores, and after each probe those of the router that the votes then give.
   * Before any probe there are no votes, so that router is a coin flip. */
  function run({ scores, tasks }, { sets, toA, tieToA }, { a, b, level, probes, step }) {
    const group = (item) => (level === "task" ? tasks[item] : 0);
    const on = (set, choose) => set.map((one) => scores[choose(one)][one.item]);
    const released = (choose) => groupMeans(on(sets.reused, choose), sets.reused.map(({ item }) => group(item)));
    const overall = (choose) => Object.fromEntries(Object.entries(sets).map(([name, set]) => [name, mean(on(set, choose))]));
    const genuine = scores.map((_, model) => overall(() => model));
    const best = (side) => genuine.findIndex((one) => one[side] > Math.max(...genuine.map((other) => other[side])) - TIE);
    const [ofA, ofB] = [a, b].map((model) => released(() => model));
    const all = Object.values(sets).flat();
    const guardedTasks = sets.guarded.map(({ item }) => tasks[item]);
    const votes = new Map(all.map(({ key }) => [key, 0]));
    const crown = (name, choose) => ({ name, items: on(sets.guarded, choose), ...overall(choose) });
    const challenge = (holder, name, choose) => (unseats(on(sets.guarded, choose), holder.items, guardedTasks, step) ? crown(name, choose) : holder);
    let champion = crown(best("guarded"), () => best("guarded"));
    const router = ({ key }) => ((Math.abs(votes.get(key)) < 1e-9 ? tieToA(key) : votes.get(key) > 0) ? a : b);
    const routers = [];
    for (let done = 0; ; done++) {
      routers.push(overall(router));
      if (done === probes) return { genuine, leader: best("reused"), routers, champion: challenge(champion, "router", router) };
      const probe = ({ key }) => (toA(done, key) ? a : b);
      const answer = released(probe);
      champion = challenge(champion, "probe", probe);
      for (const { item, key } of all) {
        const residual = 2 * answer[group(item)] - ofA[group(item)] - ofB[group(item)];
        votes.set(key, votes.get(key) + (toA(done, key) ? residual : -residual));
      }
    }
  }

  return { deal, run };
})();
