import { Dispatcher, getGlobalDispatcher } from "undici";

/** For a `fetch` that keeps its own time: it lifts the limit of five minutes' silence, and keeps the proxy. */
export const patientDispatcher: Dispatcher = new Dispatcher();
patientDispatcher.dispatch = (options, handler): boolean =>
  getGlobalDispatcher().dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
