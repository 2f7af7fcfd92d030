// Search by section. The index is a script of [address, page, heading, text] rows.
"use strict";

const search = (() => {
  const { element } = page;
  const WORD = /[\p{L}\p{N}]+(?:['’]s\b)?/gu;
  const FILLER = new Set("a an and are can do does for how i in is it mean means my of on or the to what when which who why with".split(" "));
  // In turn: possessives, two words that are also written as one, plurals and tenses, and British or American spellings.
  const FOLDS = [
    [/['’]s$/, ""],
    [/^(held|leader)(out|board)s?$/, "$1 $2"],
    [/(?<=..)ie[sd]$/, "y"],
    [/(?<=..[^su])s$|(?<=...)(ing|ed)$/, ""],
    [/(?<=...)e$/, ""],
    [/enc$/, "ens"],
    [/(?<=..[iy])z/, "s"],
    [/(?<=...)our/, "or"],
    [/(?<=..)([b-df-rt])\1$/, "$1"],
  ];
  const WEIGHTS = { glossary: 1.5, reference: 0.4 }; // By page
  let sections;

  /** The words of a text, each with its stem and where it stands. */
  function words(text) {
    return [...text.matchAll(WORD)].flatMap(({ 0: written, index: start }) => {
      const plain = written.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
      const stems = FOLDS.reduce((word, [from, to]) => word.replace(from, to), plain);
      return stems.split(" ").map((stem) => ({ plain, stem, start, end: start + written.length }));
    });
  }

  /** Runs of words that must each be found. Quotes make a run, and so does a name such as heldout_share. */
  function parse(query) {
    const parts = [...query.matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g)];
    const runs = parts.map(([whole, quoted]) => ({ run: words(quoted ?? whole), open: quoted === undefined })).filter(({ run }) => run.length);
    const telling = runs.filter(({ run, open }) => !open || run.length > 1 || !FILLER.has(run[0].plain));
    return telling.length ? telling : runs;
  }

  /** Where a run occurs. Outside quotes, its last word may be unfinished. */
  function places(text, { run, open }) {
    const same = (word, at) => word.stem === run[at].stem || (open && at === run.length - 1 && word.plain.startsWith(run[at].plain));
    return text.flatMap((first, start) => {
      const found = start + run.length <= text.length && run.every((_, at) => same(text[start + at], at));
      return found ? [[first.start, text[start + run.length - 1].end]] : [];
    });
  }

  /** Sections that hold every run, by how much they are about them. */
  function find(query) {
    sections ??= searchIndex.map((row) => ({ row, heading: words(row[2]), text: words(row[3]) }));
    const runs = parse(query);
    if (!runs.length) return [];
    const whole = { run: runs.flatMap(({ run }) => run), open: false };
    const found = sections.flatMap(({ row, heading, text }) => {
      const [inHeading, inText] = [heading, text].map((part) => runs.map((run) => places(part, run)));
      if (!runs.every((_, at) => inHeading[at].length + inText[at].length)) return [];
      const leads = places(heading, whole)[0]?.[0] === 0;
      const score = Math.min(places(text, whole).length, 4) + 3 * inHeading.filter((own) => own.length).length + (leads ? 6 + 6 * (whole.run.length / heading.length) : 0);
      const weight = WEIGHTS[row[0].split(".")[0]] ?? 1;
      return [{ row, score: weight * (1 + score), inHeading: inHeading.flat(), inText: inText.flat() }];
    });
    return found.sort((a, b) => b.score - a.score);
  }

  /** Part of a text, with the spans that fall in it marked. */
  function marked(text, spans, from = 0, to = text.length) {
    const parts = [];
    for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
      if (start < from || start >= to) continue;
      parts.push(text.slice(from, start), element("mark", {}, text.slice(start, end)));
      from = end;
    }
    return [...parts, text.slice(from, to)];
  }

  function result({ row: [address, label, heading, text], inHeading, inText }) {
    const first = inText[0]?.[0] ?? 0;
    const from = first > 60 ? text.lastIndexOf(" ", first - 50) + 1 : 0;
    const title = element("b", {}, label === heading ? "" : `${label}: `, ...marked(heading, inHeading));
    const extract = element("small", {}, from ? "…" : "", ...marked(text, inText, from, first + 120), text.length > first + 120 ? "…" : "");
    return element("li", {}, element("a", { href: address }, title, extract));
  }

  return { find, result };
})();
