import type { Field } from "./field.ts";
import type { PlatformIds } from "./ids.ts";
import type { Setting } from "./schema.ts";
import type { AccessSettings } from "./settings.ts";

/** The part of a platform's descriptor that reading the settings and team files needs. */
export interface PlatformConfig<Own = unknown> {
  /** Its key in the settings, under `access` and under a role's `account`. The store keeps it too. */
  name: string;
  settings: {
    /** A key that is a `token` is kept secret. */
    keys: { [Key in keyof Own]-?: Setting<Own[Key]> };
    /** The variables that stand in for a key that is left out. An earlier one wins. */
    variables: { [Key in keyof Own]?: string[] };
    /** Whether the platform is in use. If not, its other keys and variables are not read. */
    isConfigured(field: (key: string) => Field): boolean;
  };
  /** The token of a role's own bot. Left out, roles can have none. */
  account?: Setting<string | undefined>;
  ids: PlatformIds;
  access: {
    /** The key under `access` that lists groups of people, in the platform's own word for them. */
    groupsKey: string;
    /** Who may steer a run, unless the settings say. */
    steer: AccessSettings["steer"];
    /** Beside a platform that lacks this, it is taken to be open to the public. */
    mayBePublic?: boolean;
  };
}
