const ROUNDS = 5;

/** Takes the steps in turn, and prints the median time of each, and its ratio to the first one's. */
export async function compare(title: string, steps: Record<string, () => unknown>): Promise<void> {
  const taken = Object.entries(steps).map(([name, step]) => ({
    name,
    step,
    times: [] as number[],
  }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { step, times } of taken) {
      const start = performance.now();
      await step();
      times.push(performance.now() - start);
    }
  }
  let bare: number | undefined;
  for (const { name, times } of taken) {
    const median = times.sort((a, b) => a - b)[ROUNDS >> 1] ?? 0;
    bare ??= median;
    console.log(`${title}, ${name}: ${median.toFixed(0)} ms, ${(median / bare).toFixed(2)} times`);
  }
}
