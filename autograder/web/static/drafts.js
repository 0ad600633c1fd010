"use strict";
// Keeps what is typed into a form in this browser, until the server says that the form was saved.

{
  const { owner, saved } = document.body.dataset;
  const prefix = `autograder-draft ${owner} `;
  const isToggle = (control) => control.type === "checkbox" || control.type === "radio";
  const keyOf = (control) => (isToggle(control) ? `${control.name}=${control.value}` : control.name);
  const stateOf = (control) => (isToggle(control) ? control.checked : control.value);

  function keepDraftOf(form) {
    const key = prefix + form.getAttribute("action");
    const controls = [...form.querySelectorAll("input:not([type=hidden], [type=file], [type=password]), select, textarea")];
    // These say what the person saw when they typed, so that the server can refuse a draft that is out of date.
    const versions = [...form.querySelectorAll("[data-version]")];
    const served = new Map(controls.map((control) => [control, stateOf(control)]));
    const wasRefused = "refused" in form.dataset; // then all that the server filled in is unsaved

    function store() {
      const changed = controls.filter((control) => wasRefused || stateOf(control) !== served.get(control));
      const entries = [...changed, ...versions].map((control) => [keyOf(control), stateOf(control)]);
      if (changed.length) localStorage.setItem(key, JSON.stringify(entries));
      else localStorage.removeItem(key);
    }

    function restore() {
      const draft = new Map(JSON.parse(localStorage.getItem(key)));
      const differs = (control) => draft.has(keyOf(control)) && draft.get(keyOf(control)) !== stateOf(control);
      if (!controls.some(differs)) return localStorage.removeItem(key);
      for (const control of [...controls, ...versions].filter(differs)) {
        control[isToggle(control) ? "checked" : "value"] = draft.get(keyOf(control));
      }
      const note = document.getElementById("draft-note").content.firstElementChild.cloneNode(true);
      note.querySelector("button").addEventListener("click", () => {
        localStorage.removeItem(key);
        location.reload();
      });
      form.prepend(note);
      form.closest("details")?.setAttribute("open", "");
    }

    if (wasRefused) store();
    else restore();
    form.addEventListener("input", store);
  }

  if (owner) {
    localStorage.removeItem(prefix + saved);
    document.querySelectorAll("main form[method=post]").forEach(keepDraftOf);
    document.getElementById("sign-out").addEventListener("submit", () => {
      for (const key of Object.keys(localStorage)) if (key.startsWith(prefix)) localStorage.removeItem(key);
    });
  }
}
