type LogLine = (details: Record<string, unknown>, message: string) => void;

/** The part of pino that the service and the adapters use. */
export interface Logger {
  debug: LogLine;
  info: LogLine;
  warn: LogLine;
  error: LogLine;
}
