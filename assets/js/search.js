// Search by section. The index is a script of [address, page, heading, text] rows.
"use strict";

const search = (() => {
  const { element, load } = site;
  const box = element("input", { type: "search", ariaLabel: "Search the site", placeholder: "A word, a term or a flag", autofocus: true });
  const close = element("button", { type: "button", className: "button", onclick: () => dialog.close() }, "Close");
  const status = element("p", { role: "status" });
  const list = element("ol");
  const dialog = element("dialog", { className: "search", ariaLabel: "Search" }, element("div", {}, box, close), status, list);
  const plain = (text) => text.toLowerCase().replaceAll("’", "'");

  /** Sections that hold every word, by how much they are about them. */
  function find(words) {
    const phrase = words.join(" ");
    const scored = searchIndex.map((section) => {
      const [heading, text] = section.slice(2).map(plain);
      if (!words.every((word) => heading.includes(word) || text.includes(word))) return { score: 0 };
      const uses = Math.min(text.split(phrase).length - 1, 4);
      return { section, score: 1 + uses + 3 * words.filter((word) => heading.includes(word)).length + 6 * heading.startsWith(phrase) };
    });
    return scored.filter(({ score }) => score).sort((a, b) => b.score - a.score).map(({ section }) => section);
  }

  function result([address, page, heading, text], word) {
    const at = plain(text).indexOf(word);
    const around = [at > 60 ? "…" : "", text.slice(Math.max(at - 60, 0), at), element("mark", {}, text.slice(at, at + word.length)), text.substr(at + word.length, 90)];
    const title = element("b", {}, page === heading ? page : `${page}: ${heading}`);
    return element("li", {}, element("a", { href: address, onclick: () => dialog.close() }, title, element("small", {}, ...(at < 0 ? [text.slice(0, 150)] : around), "…")));
  }

  async function update() {
    try {
      await load("search-index.js");
    } catch {
      status.textContent = "The index could not be loaded. Type again to retry.";
      return;
    }
    const words = plain(box.value).split(/\s+/).filter(Boolean);
    const found = words.length ? find(words) : [];
    list.replaceChildren(...found.slice(0, 30).map((section) => result(section, words[0])));
    status.textContent = words.length ? `Sections found: ${found.length}` : "";
  }

  box.oninput = update;
  dialog.setAttribute("closedby", "any");
  dialog.onkeydown = (event) => {
    const stops = [box, ...list.querySelectorAll("a")];
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) stops[stops.indexOf(document.activeElement) + move]?.focus();
    else if (event.key === "Enter" && event.target === box) stops[1]?.click();
    else if (event.key === "Escape") dialog.close();
    else return;
    event.preventDefault();
  };
  document.body.append(dialog);

  function open() {
    if (!dialog.open) dialog.showModal();
    box.select();
    update();
  }

  return { open };
})();
