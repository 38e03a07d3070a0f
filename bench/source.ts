export const functionAt = (n) => `/** Adds up the open orders of group ${n}. */
export function total${n}(orders: Order[], rate: number): number {
  const open = orders.filter((order) => order.group === ${n} && !order.closed);
  let sum = 0;
  for (const order of open) {
    sum += order.price * order.quantity * rate;
  }
  return Math.round(sum) + ${n};
}

`;

/** A TypeScript file of this many lines, ten to a function. */
export const source = (lines) => Array.from({ length: lines / 10 }, (_, n) => functionAt(n)).join("");
