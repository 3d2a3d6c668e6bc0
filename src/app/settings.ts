import { consolePlatform } from "../adapters/console/platform.ts";
import {
  type LoadedSettings,
  readSettings,
  type SettingsSource,
} from "../config/settings-file/read-settings.ts";
import { PLATFORMS } from "./platforms.ts";

/** The settings, with a section for each platform. Throws a `ConfigError` with every fault. */
export function loadSettings(source: SettingsSource): LoadedSettings {
  return readSettings(source, PLATFORMS, consolePlatform.settings);
}
