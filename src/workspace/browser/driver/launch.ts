import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { quote } from "../../sandbox/shell-words.ts";
import type { Job } from "../protocol.ts";

/** These hold even where no sandbox does, and for what a page's requests do not cover. */
const FLAGS = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--no-proxy-server",
];

/** Even headless, each window loads the address bar's menus as pages, which costs more than most pages do. */
const UNUSED_FEATURES = "WebUIOmniboxPopup,WebUIOmniboxAimPopup";

/** Chromium heeds only one `--disable-features`, and Playwright needs its own, so a script adds to that. */
export function launch({ chromium: program, out }: Job): Promise<Browser> {
  const executablePath = join(out, "chromium.sh");
  const script = `#!/bin/sh
for flag; do
  shift
  case $flag in --disable-features=*) flag=$flag,${UNUSED_FEATURES};; esac
  set -- "$@" "$flag"
done
exec ${quote(program)} "$@"
`;
  writeFileSync(executablePath, script, { mode: 0o755 });
  // Chromium's socket needs a shorter path than the workspace's own temporary folder has.
  process.env.TMPDIR = "/tmp";
  return chromium.launch({ executablePath, args: FLAGS });
}
