export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body: unknown;
  /** The key of the list that comes in pages, where `body` is not that list itself. */
  listKey?: string;
}

export function refuse(status: number, message: string): Answer {
  return { status, body: { message } };
}

export const NOT_FOUND = refuse(404, "Not Found");

export function invalid(error: object | string): Answer {
  const errors = [typeof error === "string" ? error : { resource: "PullRequest", ...error }];
  return { status: 422, body: { message: "Validation Failed", errors } };
}

export function counted(listKey: string, items: unknown[], more = {}): Answer {
  return { status: 200, body: { total_count: items.length, [listKey]: items, ...more }, listKey };
}

/** Null stands for a deleted account. */
export function user(login: string | null) {
  return login === null ? null : { login, type: login.endsWith("[bot]") ? "Bot" : "User" };
}
