// Every participant page: stays in touch with the server, counts down, and times and sends the answer.
import { chime } from "./chime.js";
import { countDown } from "./countdown.js";
import { keepDraft } from "./draft.js";
import { checkNumbers } from "./number_boxes.js";
import { connect } from "./presence.js";
import { ignoreRepeats, tabToEveryOption } from "./presses.js";
import { hasAnswered, reload, resume, send } from "./sending.js";
import { stampResponseTime } from "./stopwatch.js";
import { recall, remember } from "./storage.js";

const form = document.getElementById("form");
const kind = document.body.dataset.kind; // set on pages that the server ends
let called;

connect(document.body.dataset.presence, {
  onChange: (online) => (document.getElementById("offline").hidden = online),
  onReturn: () => kind && reload(), // the call to go on may have come while we were cut off
  async onReload() {
    if (kind === "lobby") await (called ??= callBack(document.getElementById("chime").dataset.title));
    reload();
  },
});

// On the window, so that the page's own scripts can first stop the form or add to it.
addEventListener("submit", (event) => {
  const { submitter } = event;
  if (event.target !== form || event.defaultPrevented) return;
  if (submitter?.hasAttribute("formaction")) return; // back to the recruiter
  event.preventDefault();
  if (hasAnswered()) return resume();
  stampResponseTime(form, window.early?.at ?? event.timeStamp); // see early.html
  const data = new FormData(form);
  if (submitter?.name) data.append(submitter.name, submitter.value);
  remember("absent", false);
  send(form, data, { isAnswer: true });
});

function timeOut() {
  if (kind || hasAnswered()) return;
  const data = new FormData(form);
  data.set("timeout_happened", "1");
  send(form, data, { isAnswer: false });
}

function callBack(title, sound = true) {
  document.title = title;
  return sound && chime();
}

if (form.elements.screen_width) form.elements.screen_width.value = innerWidth;
checkNumbers(form);
keepDraft(form);
ignoreRepeats();
tabToEveryOption(form);
const countdown = document.getElementById("countdown");
if (countdown) countDown(countdown, timeOut);
if (kind === "away") {
  callBack(`(!) ${document.querySelector("h1").textContent.trim()}`, !recall("absent"));
  remember("absent", true);
}
document.getElementById("chime")?.addEventListener("click", chime);
for (const row of form.querySelectorAll("[data-picks]")) {
  row.addEventListener("click", () => row.querySelector("input")?.click());
}
for (const note of form.querySelectorAll(".wider")) {
  const frame = note.previousElementSibling;
  new ResizeObserver(() => (note.hidden = frame.scrollWidth <= frame.clientWidth)).observe(frame);
}
// The Back button may restore an old page from memory.
addEventListener("pageshow", (event) => event.persisted && location.replace(location.pathname));
