/** Works through the items in order, a few at a time. A lane ends at its first failure, and the others go on. */
export async function inLanes<T>(
  items: T[],
  lanes: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const left = items.values();
  const runLane = async (): Promise<void> => {
    for (const item of left) await work(item);
  };
  for (const outcome of await Promise.allSettled(Array.from({ length: lanes }, runLane))) {
    if (outcome.status === "rejected") throw outcome.reason;
  }
}
