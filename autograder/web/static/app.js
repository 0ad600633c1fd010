"use strict";
// Conveniences only: every page works without them.

const each = (selector, action) => document.querySelectorAll(selector).forEach(action);

// The token follows the # of a personal link, so it is in no request until it is posted.
const signIn = document.getElementById("sign-in");
function signInFromLink() {
  if (!signIn || !/^#[0-9a-f]+$/.test(location.hash)) return;
  signIn.elements.link.value = location.hash;
  history.replaceState(null, "", location.pathname);
  signIn.submit();
}
signInFromLink();
addEventListener("hashchange", signInFromLink);

// Replaces an element with what its address gives, for as long as that has an address too.
each("[data-live]", async (element) => {
  const started = Date.now();
  const reloads = "thenReload" in element.dataset;
  while (element.dataset.live) {
    const pause = Math.min(Math.max((Date.now() - started) / 5, 60), reloads ? 500 : 3000);
    await new Promise((done) => setTimeout(done, pause));
    const response = await fetch(element.dataset.live).catch(() => null);
    if (!response || response.status >= 500) continue; // the server may be restarting
    const next = new DOMParser().parseFromString(await response.text(), "text/html").body.firstElementChild;
    if (!response.ok || !next || (reloads && !next.dataset.live)) return location.reload();
    if (next.isEqualNode(element)) continue;
    element.replaceWith(next);
    element = next;
  }
});

each("form[data-confirm]", (form) =>
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault()),
);

each("[data-back]", (link) =>
  link.addEventListener("click", (event) => {
    if (history.length < 2) return;
    event.preventDefault();
    history.back();
  }),
);

each("[data-zone]", (input) => (input.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone));

each("[data-filter]", (input) =>
  input.addEventListener("input", () =>
    each(`#${input.dataset.filter} tbody tr`, (row) => {
      row.hidden = !row.textContent.toLowerCase().includes(input.value.trim().toLowerCase());
    }),
  ),
);

each("[data-max-mb]", (input) =>
  input.addEventListener("change", () => {
    const megabytes = [...input.files].reduce((sum, file) => sum + file.size, 0) / 2 ** 20;
    const limit = input.dataset.maxMb;
    input.setCustomValidity(megabytes > limit ? `That is ${Math.ceil(megabytes)} MB, and the limit is ${limit} MB.` : "");
  }),
);

each(".drop", (zone) => {
  const input = zone.querySelector("input");
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change"));
  });
});

each("#mark", (form) => {
  const boxes = [...form.querySelectorAll("[data-points]")];
  const other = form.elements.points;
  const maximum = Number(form.dataset.max);
  const rounded = (number) => Number(number.toFixed(4));
  const ticked = () => boxes.reduce((sum, box) => sum + box.checked * box.dataset.points, 0);

  function showTotal() {
    const total = ticked() + Number(other.value.replace(",", "."));
    const isEmpty = !other.value.trim() && !boxes.some((box) => box.checked);
    form.elements.total.value = isEmpty || isNaN(total) ? "–" : rounded(Math.min(Math.max(total, 0), maximum));
  }
  form.addEventListener("input", showTotal);
  showTotal();

  each("[data-give]", (button) =>
    button.addEventListener("click", () => {
      const full = button.dataset.give === "full";
      boxes.forEach((box) => (box.checked = full && box.dataset.points > 0));
      const rest = full ? rounded(maximum - ticked()) : 0;
      if (rest < 0) boxes.forEach((box) => (box.checked = false)); // the items are alternatives
      other.value = rest < 0 ? maximum : rest || (ticked() ? "" : 0);
      showTotal();
    }),
  );

  addEventListener("keydown", (event) => {
    const target = event.target;
    if (event.repeat || event.altKey || event.isComposing) return;
    if (event.key === "Escape") return target.blur();
    if (event.ctrlKey || event.metaKey) {
      if (event.key !== "Enter") return;
    } else if (target === other || target.matches("textarea") || (event.key === "Enter" && target.matches("a, button, summary"))) {
      return;
    }
    const control = [...form.querySelectorAll("[data-key]")].find(
      (candidate) => candidate.dataset.key.toLowerCase() === event.key.toLowerCase(),
    );
    if (!control) return;
    event.preventDefault();
    if (control === other || control.matches("textarea")) control.focus();
    else control.click();
  });
});
