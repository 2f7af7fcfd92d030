// The walkthrough: one step at a time, kept in the URL, and a slider over the probes.
"use strict";

(() => {
  const { element } = page;
  const steps = [...document.querySelectorAll(".step")];
  const headings = steps.map((step) => step.querySelector("h2"));
  const links = headings.map(({ id, textContent }) => element("a", { href: `#${id}` }, textContent));
  const bar = element("nav", { className: "steps", ariaLabel: "Steps" }, ...links);

  function button(label, index) {
    const onclick = () => (location.hash = headings[index].id);
    return element("button", { type: "button", className: "button", disabled: !steps[index], onclick }, label);
  }

  /** Show the step that holds the URL's anchor, which may be a figure inside it. */
  function follow() {
    const target = document.getElementById(location.hash.slice(1));
    const within = steps.findIndex((step) => step.contains(target));
    if (within < 0 && target && bar.querySelector("[aria-current]")) return;
    steps.forEach((step, index) => {
      const current = index === Math.max(within, 0);
      step.classList.toggle("waiting", !current);
      links[index].ariaCurrent = current ? "step" : null;
    });
    if (within < 0) return;
    headings[within].focus({ preventScroll: true });
    (target === headings[within] ? bar : target).scrollIntoView();
  }

  function addSlider(viewer) {
    const frames = [...viewer.querySelectorAll(".frame")];
    const slider = element("input", { type: "range", autocomplete: "off", min: 1, max: frames.length, value: viewer.dataset.start });
    const count = element("output");
    slider.oninput = () => {
      frames.forEach((frame, index) => frame.classList.toggle("waiting", index !== slider.value - 1));
      count.value = `${slider.value} of ${frames.length}`;
    };
    viewer.prepend(element("p", { className: "slider" }, element("label", {}, viewer.dataset.label, slider), count));
    addEventListener("pageshow", slider.oninput); // After Back, a browser may have moved the slider.
    slider.oninput();
  }

  steps[0].before(bar);
  steps.forEach((step, index) => {
    headings[index].tabIndex = -1;
    step.append(element("p", { className: "turn" }, button("Previous step", index - 1), button("Next step", index + 1)));
  });
  document.querySelectorAll(".frames").forEach(addSlider);
  addEventListener("hashchange", follow);
  follow();
  document.querySelector(".not-loaded").remove();
})();
