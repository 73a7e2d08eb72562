// Keeps the screen on while someone takes part: a phone that locks cuts its page off.
// Browsers allow this only over HTTPS, and some only after a touch. Until then a note asks for one.
const template = document.getElementById("may-lock");
const note = template.content.firstElementChild.cloneNode(true);
let held = false;

async function keepAwake() {
  if (held || document.hidden) return;
  held = true;
  try {
    const lock = await navigator.wakeLock.request("screen");
    lock.addEventListener("release", () => (held = false)); // as when the page is hidden
    note.style.visibility = "hidden"; // removing it could move a button from under the finger
  } catch {
    held = false;
    note.style.visibility = "";
    if (matchMedia("(pointer: coarse)").matches) document.querySelector("main").append(note);
  }
}

if (document.querySelector("[data-presence]") && !document.querySelector("[data-ending]")) {
  keepAwake();
  for (const name of ["visibilitychange", "pointerup"]) document.addEventListener(name, keepAwake);
}
