// The shrinking pie: name a price, or answer one. Both are timed from the frame that showed them.
// A choice is "sending" until the server's view holds it. If its turn ends first it is "late",
// or "unsure" where a lost connection hides which came first.
import { readNumber } from "../numbers.js";
import { recall, remember } from "../storage.js";
import { openStage } from "./stage.js";

const role = document.getElementById("stage").dataset.role;
const price = document.getElementById("price");
const ownPhase = { seller: "price", buyer: "answer" }[role];

let turn = {}; // this person's latest: when it was shown, and what they chose
let failed; // the latest turn whose choice may not have counted

const isOwnTurn = (view) => view.screen === "trial" && view.phase === ownPhase;
const isOpen = (view) => isOwnTurn(view) && view.trial === turn.trial && view.stage === turn.stage;

const stage = openStage({
  onView(view, fresh) {
    if (turn.state === "sending") follow(view, fresh);
    if (turn.state === "refused" && !isOpen(view)) fail("late");
    if (failed && (isRecorded(view, failed) || isPast(view, failed))) failed = null;
    if (isOwnTurn(view) && !isOpen(view)) begin(view);
  },
  onLost: () => (turn.unheard = turn.sent),
  onRefused() {
    if (turn.state !== "sending") return;
    fail(stage.time() < turn.until ? "refused" : "late");
  },
  facts: (view) => ({
    first_price: view.prices?.[0],
    price: view.prices?.at(-1),
    chosen: isOpen(view) && (view.answer != null || /sending|late/.test(turn.state)),
    sending: turn.state === "sending",
    own_price: turn.value,
    invalid: turn.invalid,
    failure: failed?.state,
    failed_stage: failed?.stage,
  }),
});

function begin(view) {
  const current = (turn = { trial: view.trial, stage: view.stage, until: view.until });
  if (price) Object.assign(price, { value: typedIn(turn), ariaInvalid: "false" });
  requestAnimationFrame(() => {
    const now = performance.now();
    // After a reload the server still knows when this turn was first shown.
    current.shownAt = view.shown === null ? now : now - (stage.time(now) - view.shown);
    if (view.shown === null && current === turn) stage.act("shown", view.stage, stage.time(now));
    stage.present();
  });
}

// A reload keeps what was typed for this turn, and for no other.
const nameOf = ({ trial, stage }) => [location.pathname, trial, stage].join();
const typedIn = (turn) => recall("price")?.[nameOf(turn)] ?? "";
price?.addEventListener("input", () => remember("price", { [nameOf(turn)]: price.value }));

function isRecorded(view, { trial, stage, value }) {
  if (view.trial !== trial) return false;
  if (role === "seller") return view.prices?.length >= stage;
  if (view.status === "answered" && !view.missed) return true;
  return view.stage === stage && (view.answer != null || (view.sold && value === 1));
}

// A failure is shown until the next trial, unless its own trial was void anyway.
function isPast(view, { trial }) {
  return view.trial === trial ? /partner left|interrupted/.test(view.status) : view.screen === "trial";
}

function follow(view, fresh) {
  // A rejection has the same sequel as no answer, and a later round says nothing of this one.
  const unknown = (role === "buyer" && turn.value === 0) || view.trial !== turn.trial;
  if (isRecorded(view, turn)) turn.state = "recorded";
  else if (!isOpen(view)) fail(unknown && turn.unheard ? "unsure" : "late");
  else if (fresh) send(); // a lost socket may have lost it
}

function fail(state) {
  failed = Object.assign(turn, { state });
}

function send() {
  turn.sent = stage.act(ownPhase, turn.stage, turn.value, turn.rt);
  turn.unheard = false;
}

function choose(value, event) {
  if (!isOpen(stage.view) || turn.shownAt === undefined) return;
  if (turn.state && turn.state !== "refused") return;
  Object.assign(turn, { state: "sending", value, rt: Math.round(event.timeStamp - turn.shownAt) });
  if (failed === turn) failed = null;
  send();
}

function offer(event) {
  event.preventDefault(); // Enter would submit the page
  const value = readNumber(price.value);
  turn.invalid = !(Number.isInteger(value) && value >= 0 && value <= Number(price.dataset.max));
  price.ariaInvalid = String(turn.invalid);
  if (!turn.invalid) choose(value, event);
  stage.render();
}

price?.addEventListener("keydown", (event) => event.key === "Enter" && offer(event));
document.getElementById("offer")?.addEventListener("click", offer);
for (const button of document.querySelectorAll("[data-answer]")) {
  button.addEventListener("click", (event) => {
    choose(Number(button.dataset.answer), event);
    stage.render();
  });
}
