/** Gives what `work` gives, or "late" once `ms` have passed. The work is not stopped, and a later failure of it is dropped. */
export function waitAtMost<Value>(ms: number, work: Promise<Value>): Promise<Value | "late"> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, "late");
    work.then(
      (value) => {
        clearTimeout(timer);
        resolve(value);
      },
      (error) => {
        clearTimeout(timer);
        reject(error);
      },
    );
  });
}
