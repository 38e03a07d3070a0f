/**
 * A token bucket that holds one minute's worth. The function takes one from it and gives 0, or gives the whole seconds
 * until it can.
 */
export function allowance(perMinute: number, now: () => number = () => performance.now()): () => number {
  let left = perMinute;
  let filledAt = now();
  return () => {
    const time = now();
    left = Math.min(perMinute, left + ((time - filledAt) * perMinute) / 60_000);
    filledAt = time;
    if (left < 1) return Math.ceil(((1 - left) * 60) / perMinute);
    left -= 1;
    return 0;
  };
}
