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

// The second half of a double click could land on a button of the next page.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button:not([type=button])")) event.preventDefault();
});

each("[data-back]", (link) =>
  link.addEventListener("click", (event) => {
    if (history.length < 2) return;
    event.preventDefault();
    history.back();
  }),
);

each("[data-zone]", (input) => (input.defaultValue ||= Intl.DateTimeFormat().resolvedOptions().timeZone));

each("[data-filter]", (input) =>
  input.addEventListener("input", () =>
    each(`#${input.dataset.filter} tbody tr`, (row) => {
      const text = `${row.textContent} ${row.dataset.text ?? ""}`.replace(/\s+/g, " ").toLowerCase();
      row.hidden = !text.includes(input.value.trim().toLowerCase());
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

// A click or Enter shows a student's figure at its full size, in a dialog that a click or Esc closes.
each(".cell img[src], .outputs img[src]", (figure) => {
  const enlarge = () => {
    const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
    dialog.append(Object.assign(new Image(), { src: figure.src, alt: figure.alt }));
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  };
  Object.assign(figure, { tabIndex: 0, title: "Enlarge" });
  figure.addEventListener("click", enlarge);
  figure.addEventListener("keydown", (event) => event.key === "Enter" && enlarge());
});
