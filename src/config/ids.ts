import { z } from "zod";
import { type Setting, setting } from "./schema.ts";

export interface IdKind {
  shape: RegExp;
  /** Says where to find the id. */
  advice: string;
  /** In place of `advice`, where the id may be any platform's and each gives its advice in turn. */
  adviceInList?: string;
}

export interface PlatformIds {
  user: IdKind;
  channel: IdKind;
  group: IdKind;
  /** Only on a platform where people belong to servers. */
  server?: IdKind;
  /** Tells a user's id from a mistyped `true` or `false`. Left out, `user.shape` does. */
  loneUser?: RegExp;
  /** The id in a mention, as the chat client copies it. Other text is returned as it is. */
  normalize(written: string): string;
}

/** Wide enough for a program's own ids too. */
const ANY_PLATFORM = { user: /^[^#@]+$/, channel: /^[^#@\s/]+$/ };

/** An empty list admits everyone, so whatever may have emptied one by accident is a fault. */
export function idList(
  { shape, advice }: IdKind,
  normalize: PlatformIds["normalize"],
): Setting<string[]> {
  return setting((field) => {
    if (Array.isArray(field.value) && field.value.length > field.list().length) {
      field.fault(`${field.name} has an empty item. What follows a # is a comment. ${advice}`);
    }
    return field.names().flatMap((item) => {
      const text = item.text();
      // A variable may hold several.
      const written = (text ?? "").split(",").map((part) => part.trim());
      const ids = written.filter(Boolean).map(normalize);
      if (ids.length > 0 && ids.every((id) => shape.test(id))) return ids;
      if (text !== undefined) item.reject(advice);
      else if (String(item.value).includes(":-")) item.reject("It is empty. Set that variable.");
      return [];
    });
  }, z.array(z.string()));
}

/** A list whose ids may come from several platforms. */
export function mixedIdList(
  kind: keyof typeof ANY_PLATFORM,
  platforms: readonly { ids: PlatformIds }[],
): Setting<string[]> {
  const advice = platforms.map(({ ids }) => ids[kind].adviceInList ?? ids[kind].advice).join(" ");
  return idList({ shape: ANY_PLATFORM[kind], advice }, (written) =>
    platforms.reduce((id, { ids }) => ids.normalize(id), written),
  );
}
