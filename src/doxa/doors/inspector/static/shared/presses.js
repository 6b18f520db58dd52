// Tells a deliberate press from the second half of a double one.

export const DOUBLE_PRESS = 500; // milliseconds, as most systems count a double click

let last = -Infinity;

export const notePress = () => (last = performance.now());

/** Whether it comes from a key that is held, or is a later click of a double click. */
export const isRepeat = (event) => event.repeat || event.detail > 1;

/** Waits until no press has been noted for as long as a double one takes. */
export async function quiet() {
  const left = () => last + DOUBLE_PRESS - performance.now();
  while (left() > 0) await new Promise((resolve) => setTimeout(resolve, left()));
}
