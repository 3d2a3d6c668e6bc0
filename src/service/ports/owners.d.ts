import "./chat.ts";

declare module "./chat.ts" {
  interface Directory {
    /** Whether the application's owner, or a member of its team, owns or administers the server. */
    isOwnersServer?(server: string): Promise<boolean>;
  }
}
