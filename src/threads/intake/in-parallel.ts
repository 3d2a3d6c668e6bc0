import PQueue from "p-queue";

/** Works through the items in order, a few at a time. A failure is thrown once nothing is under way. */
export async function inParallel<T>(
  items: T[],
  concurrency: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const queue = new PQueue({ concurrency });
  const jobs = items.map((item) => queue.add(() => work(item)));
  await Promise.allSettled(jobs);
  await Promise.all(jobs);
}
