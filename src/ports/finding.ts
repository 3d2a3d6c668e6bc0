/** `setup` is a fault in the settings or a token. `failed` is any other, such as a server that is down. */
export type Level = "ok" | "note" | "setup" | "failed";

/** One line of what `troupe doctor` or `troupe init` has checked. */
export interface Finding {
  level: Level;
  /** Unless all is well, it ends with the remedy. */
  text: string;
}

export const ok = (text: string): Finding => ({ level: "ok", text });
export const note = (text: string): Finding => ({ level: "note", text });
export const wrongSetup = (text: string): Finding => ({ level: "setup", text });
export const failed = (text: string): Finding => ({ level: "failed", text });
