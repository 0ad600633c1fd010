"use strict";
// The mark form: its running total, and the keys.

{
  const SETTLE_MILLISECONDS = 400;
  const openedAt = performance.now();
  const form = document.getElementById("mark");
  const boxes = [...form.querySelectorAll("[data-points]")];
  const other = form.elements.points;
  const maximum = Number(form.dataset.max);
  const rounded = (number) => Number(number.toFixed(4));
  const ticked = () => boxes.reduce((sum, box) => sum + box.checked * box.dataset.points, 0);
  let isTouched = false;

  function showTotal() {
    const typed = Number(other.value.replace(",", "."));
    const total = rounded(ticked() + typed);
    const isEmpty = !other.value.trim() && !boxes.some((box) => box.checked);
    const isSlip = (total > maximum && typed > 0) || (total < 0 && typed < 0); // the server will refuse it
    form.elements.total.value = isEmpty || isNaN(total) ? "–" : isSlip ? total : Math.min(Math.max(total, 0), maximum);
    form.elements.total.classList.toggle("out-of-range", isSlip);
  }
  showTotal();
  form.addEventListener("input", () => {
    isTouched = true;
    showTotal();
  });

  for (const button of form.querySelectorAll("[data-give]")) {
    button.addEventListener("click", () => {
      const full = button.dataset.give === "full";
      boxes.forEach((box) => (box.checked = full && box.dataset.points > 0));
      const rest = full ? rounded(maximum - ticked()) : 0;
      if (rest < 0) boxes.forEach((box) => (box.checked = false)); // the items are alternatives
      other.value = rest < 0 ? maximum : rest || (ticked() ? "" : 0);
      form.dispatchEvent(new Event("input"));
    });
  }

  addEventListener("keydown", (event) => {
    const target = event.target;
    if (event.repeat || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape") return target.blur();
    if (event.ctrlKey || event.metaKey) {
      if (event.key !== "Enter") return;
    } else if (target === other || target.matches("textarea") || (event.key === "Enter" && target.matches("a, button, summary"))) {
      return;
    }
    // Such an Enter was meant for the answer before.
    if (event.key === "Enter" && !isTouched && performance.now() - openedAt < SETTLE_MILLISECONDS) return;
    const control = [...form.querySelectorAll("[data-key]")].find(
      (candidate) => candidate.dataset.key.toLowerCase() === event.key.toLowerCase(),
    );
    if (!control) return;
    event.preventDefault();
    if (control === other || control.matches("textarea")) control.focus();
    else control.click();
  });
}
