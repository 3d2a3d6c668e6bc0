export const EXIT = { finished: 0, failed: 1, usage: 2, stoppedShort: 3 } as const;
