/** The address with `/v1` at its end, once. */
export function withVersion(address: string): string {
  const url = new URL(address);
  url.pathname = url.pathname.replace(/(\/v1)?\/*$/, "/v1");
  return url.href;
}
