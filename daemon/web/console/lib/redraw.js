/* Whatever changes the data calls redraw(). Calls in quick succession draw once. */

const GATHER_MS = 15;

let draw = () => {};
let pending = false;

/** @param {() => void} callback */
export function drawWith(callback) {
  draw = callback;
}

export function redraw() {
  if (pending) return;
  pending = true;
  setTimeout(() => {
    pending = false;
    draw();
  }, GATHER_MS);
}
