// Covered boxes. One is open at a time: under the mouse, under the keyboard's focus, or after a tap.
import { lookupLog } from "./lookups.js";

const form = document.getElementById("form");
const log = form.elements.lookups && lookupLog(form); // examples and quizzes keep none
let look = null;

function open(box, device, moment) {
  if (look?.box === box || box.disabled) return; // no look follows the answer
  close(moment);
  look = { box, device, opened: moment };
  box.querySelector("output").value = box.dataset.value;
  box.classList.add("open");
}

function close(moment) {
  if (!look) return;
  const { box, device, opened } = look;
  look = null;
  box.querySelector("output").value = "";
  box.classList.remove("open");
  log?.add(box.dataset.box, opened, Math.max(opened, moment), device);
}

const boxes = [...form.querySelectorAll("[data-box]")];
// All as wide as the longest value, so that a box's size tells nothing about its own.
form.style.setProperty("--digits", Math.max(...boxes.map((box) => box.dataset.value.length)));

for (const box of boxes) {
  const on = (type, handler) => box.addEventListener(type, handler);
  const leave = (device, event) => look?.box === box && look.device === device && close(event.timeStamp);
  on("pointerenter", (event) => event.pointerType === "mouse" && open(box, "mouse", event.timeStamp));
  on("pointerleave", (event) => leave("mouse", event));
  on("focus", (event) => box.matches(":focus-visible") && open(box, "keyboard", event.timeStamp));
  on("blur", (event) => leave("keyboard", event));
  // A finger would hide what it holds open, so a tap opens and the next one closes. A swipe ends
  // in pointercancel, and opens nothing.
  on("pointerup", (event) => {
    if (event.pointerType === "mouse") open(box, "mouse", event.timeStamp);
    else if (look?.box === box) close(event.timeStamp);
    else open(box, event.pointerType === "pen" ? "pen" : "touch", event.timeStamp);
  });
  on("click", (event) => {
    event.stopPropagation(); // looking is not choosing the row
    if (!event.detail) open(box, "keyboard", event.timeStamp); // Enter, or a screen reader
  });
}

addEventListener("pointerdown", (event) => look?.box.contains(event.target) || close(event.timeStamp));
addEventListener("blur", (event) => close(event.timeStamp));
// Before page.js takes the response time, so that no look ends after the answer.
addEventListener("submit", (event) => close(event.timeStamp), { capture: true });
form.addEventListener("formdata", ({ formData, timeStamp }) => {
  close(timeStamp);
  if (log) formData.set("lookups", log.report());
});

function leavePage(event) {
  close(event.timeStamp);
  log?.send();
}
addEventListener("pagehide", leavePage);
document.addEventListener("visibilitychange", (event) => document.hidden && leavePage(event));
