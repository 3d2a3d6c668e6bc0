export const LOOPBACK_ADVICE =
  "On macOS a command cannot listen on a port or connect to one, because its loopback is the " +
  "machine's. Test without a server, or have Troupe's operator set `sandbox.loopback: true`.";

/** Seatbelt answers with EPERM, which each language reports in its own words. */
const DENIED = /\bEPERM\b|operation not permitted/i;
const ON_A_SOCKET = /listen|bind|connect|socket|server|tcp|localhost|127\.0\.0\.1/i;

/** The exit code is no guide: a server that was started in the background fails unnoticed. */
export function withLoopbackAdvice(output: string): string {
  const wasRefused = DENIED.test(output) && ON_A_SOCKET.test(output);
  return wasRefused ? `${output.trimEnd()}\n${LOOPBACK_ADVICE}\n` : output;
}
