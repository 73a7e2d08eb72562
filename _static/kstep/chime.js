// The sound that calls a person back.
const NOTE_SECONDS = 0.25;
const START_SECONDS = 1.5; // wireless earphones are slow to wake
let audio;

const start = () => (audio ??= new AudioContext()).resume();
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

/** Browsers may keep a newly loaded page silent until a touch or a key. Any of them will do. */
export function allowChime() {
  for (const name of ["pointerup", "click", "keydown"]) addEventListener(name, start, true);
}

/** Two short notes. Resolves when they have had time to sound. */
export async function chime() {
  await Promise.race([start(), pause(START_SECONDS)]);
  if (audio.state !== "running") return; // or they would sound at the next touch, in the game
  [660, 880].forEach((frequency, index) => {
    const time = audio.currentTime + index * NOTE_SECONDS;
    const note = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.3, time);
    volume.gain.exponentialRampToValueAtTime(0.01, time + NOTE_SECONDS);
    note.connect(volume).connect(audio.destination);
    note.start(time);
    note.stop(time + NOTE_SECONDS);
  });
  await pause(2 * NOTE_SECONDS);
}

if (document.body.dataset.kind) allowChime(); // a waiting page
