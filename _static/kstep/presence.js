// The socket by which the server knows that this page is open, and tells it to go on.
import { keepOpen } from "./socket.js";

const RETRY_MS = 1000;
const SILENCE_MS = 8000; // the server pings every 2 s
const WARNING_MS = 2000; // leaving the page closes the socket too, which should flash no warning

export function connect(path, { onChange, onReturn, onReload }) {
  const link = { lost: false };
  let worked = false;
  let blocked = false; // behind a proxy that blocks sockets, pages must still be answerable
  let warning;

  function open() {
    const socket = keepOpen(path, {
      retryMs: RETRY_MS,
      silenceMs: SILENCE_MS,
      onMessage(data) {
        [worked, blocked] = [true, false];
        if (data === "reload") return onReload();
        socket.send(document.visibilityState);
        if (link.lost) recover();
      },
      onLost: () => blocked || lose(),
      onPoll(reachable) {
        blocked = reachable && !worked;
        if (blocked) recover();
        else lose();
      },
    });
  }

  function lose() {
    if (!link.lost) warning = setTimeout(() => onChange(false), WARNING_MS);
    link.lost = true;
  }

  function recover() {
    clearTimeout(warning);
    link.lost = false;
    onChange(true);
    onReturn();
  }

  // Browsers open sockets one at a time, so a game's own goes first.
  addEventListener("DOMContentLoaded", open);
  return link;
}
