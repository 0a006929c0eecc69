"use strict";

// Every size is in the page already, so a reader without scripts still sees the chosen one.
for (const control of document.querySelectorAll(".sizes")) {
  const slider = control.querySelector("input");
  const panels = [...control.querySelectorAll("[data-size]")];
  const points = [...control.querySelectorAll("[data-point]")];
  const show = (index) => {
    slider.value = index;
    slider.setAttribute("aria-valuetext", panels[index].dataset.size);
    panels.forEach((panel, i) => (panel.hidden = i !== index));
    points.forEach((point, i) => point.classList.toggle("shown", i === index));
  };
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  control.querySelector(".curve").addEventListener("click", (event) => {
    const last = points.at(-1).getBoundingClientRect();
    if (event.clientX > last.right + 30) return; // a click on a plot beside this one
    const gaps = points.map((point) => {
      const box = point.getBoundingClientRect();
      return Math.abs(box.x + box.width / 2 - event.clientX);
    });
    show(gaps.indexOf(Math.min(...gaps)));
  });
  slider.parentElement.hidden = panels.length < 2;
  show(slider.valueAsNumber);
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details:not([open])")) {
    details.open = true;
    addEventListener("afterprint", () => (details.open = false), { once: true });
  }
});
