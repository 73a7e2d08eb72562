// The game socket. It keeps the server's time, and reports this page's health.
import { keepOpen } from "../socket.js";
import { clockTick } from "../stopwatch.js";

export const SAMPLE_MS = 25;
const RETRY_MS = 200;
const SILENCE_MS = 1500; // the server pings every 500 ms

export function openChannel(path, { onMessage = () => {}, onPing = () => {}, onLost = () => {} }) {
  const socket = keepOpen(path, {
    retryMs: RETRY_MS,
    silenceMs: SILENCE_MS,
    onOpen: reportFocus,
    onMessage: (data) => receive(JSON.parse(data)),
    onLost,
  });
  // Measured while the socket opens, and twice, since one reading may span a pause of the tab.
  const tick = Math.min(clockTick(), clockTick());
  let offset = 0;
  let longestGap = 0;
  let sampled = performance.now();

  function send(...message) {
    return socket.send(JSON.stringify(message));
  }

  function receive(message) {
    if ("ping" in message) {
      const now = performance.now();
      send("pong", message.ping, now, tick);
      offset = message.offset ?? message.ping - now;
      return onPing();
    }
    if (message.screen === "replaced") socket.close(); // or two tabs would take turns for ever
    onMessage(message);
  }

  function reportFocus() {
    send("focus", document.hasFocus() && !document.hidden);
  }

  // A page that cannot keep to 25 ms cannot have followed the hand that closely either.
  setInterval(() => {
    const gap = Math.round(performance.now() - sampled);
    sampled = performance.now();
    if (gap > longestGap) send("gap", (longestGap = gap));
  }, SAMPLE_MS);
  for (const name of ["focus", "blur", "visibilitychange"]) addEventListener(name, reportFocus);

  return {
    send,
    serverTime: (moment = performance.now()) => moment + offset,
    startMeasuring: () => (longestGap = 0),
  };
}
