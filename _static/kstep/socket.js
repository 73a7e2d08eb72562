// A websocket that comes back by itself.
const OPENING_MS = 6000; // for a socket's first message, or the answer to a poll

/**
 * Keeps a socket open to `path`. It counts as lost once it closes or is silent for `silenceMs`.
 * The first new try, after `retryMs`, is made directly. Firefox delays a socket by up to a minute
 * for those that failed before it, so later tries wait until the server answers over HTTP.
 * `onPoll` hears whether it did.
 */
export function keepOpen(path, { silenceMs, retryMs, onMessage, onLost, onOpen, onPoll }) {
  let socket, timer, polling, heardAt;
  let lost = false;
  let failures = 1; // a socket that has never worked earns no direct try

  function open() {
    stop();
    heardAt = Date.now();
    socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${path}`);
    socket.onopen = onOpen;
    socket.onclose = drop;
    socket.onmessage = ({ data }) => {
      [heardAt, lost, failures] = [Date.now(), false, 0];
      after(silenceMs, drop);
      onMessage(data);
    };
    after(Math.max(silenceMs, OPENING_MS), drop);
  }

  function after(delay, action) {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  }

  function stop() {
    clearTimeout(timer);
    polling = null;
    if (!socket) return;
    socket.onopen = socket.onclose = socket.onmessage = null;
    socket.close();
  }

  function drop() {
    stop();
    lost = true;
    after(retryMs * Math.min(failures || 1, 5), failures++ ? poll : open);
    onLost();
  }

  async function poll() {
    const request = (polling = new AbortController());
    after(OPENING_MS, () => request.abort());
    const options = { method: "HEAD", cache: "no-store", signal: request.signal };
    const response = await fetch(import.meta.url, options).catch(() => null);
    if (request !== polling) return;
    if (response?.ok) open();
    else after(retryMs, poll);
    onPoll?.(Boolean(response?.ok));
  }

  // A phone that wakes has run no timers, and may hold a dead socket. Date counts its sleep.
  function wake() {
    if (document.hidden) return;
    if (!lost && Date.now() - heardAt > silenceMs) drop();
    if (lost) open();
  }

  document.addEventListener("visibilitychange", wake);
  addEventListener("online", wake);
  open();

  return {
    /** False if there was no socket to take it. */
    send(text) {
      if (socket.readyState === WebSocket.OPEN) socket.send(text);
      return socket.readyState === WebSocket.OPEN;
    },
    close() {
      stop();
      document.removeEventListener("visibilitychange", wake);
      removeEventListener("online", wake);
    },
  };
}
