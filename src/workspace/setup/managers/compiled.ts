import { chain, type Manager } from "./manager.ts";

export const go: Manager = {
  manifests: /^go\.(mod|work)$/,
  sources: /\.go$/,
  async read(folder) {
    const needsModules =
      folder.has("go.work") || /^(require|toolchain)\b/m.test(await folder.text("go.mod"));
    const isVendored = folder.has("vendor/modules.txt");
    return {
      installs: needsModules && !isVendored ? [{ fetch: "go mod download" }] : [],
      test: folder.has("go.mod") ? "go test ./..." : "go test $(go list -m -f '{{.Dir}}/...')",
    };
  },
};

/** Puts the default toolchain ahead of rustup, which cannot download the one that a project names. */
const DEFAULT_RUST =
  'mkdir -p ~/.cargo/bin && ln -sf "$(cd / && rustc --print sysroot)"/bin/* ~/.cargo/bin && hash -r';

export const cargo: Manager = {
  manifests: /^Cargo\.toml$/,
  sources: /\.rs$/,
  async read(folder) {
    const needsCrates = /dependencies[\].]\s*[^\s[]|^\[workspace/m.test(
      await folder.text("Cargo.toml"),
    );
    const namesToolchain = folder.nearest(["rust-toolchain", "rust-toolchain.toml"]);
    // Cargo keeps to Cargo.lock by itself, and fetching runs no build script.
    const fetch = "cargo fetch";
    const caveat = "The machine's Rust is used in place of the one that the repository names.";
    const otherwise = namesToolchain ? [{ fetch: chain(DEFAULT_RUST, fetch), caveat }] : [];
    return {
      installs: needsCrates || namesToolchain ? [{ fetch }, ...otherwise] : [],
      test: "cargo test",
    };
  },
};

/**
 * Surefire fetches its provider only when it is about to run tests. With `-version` among its
 * options the tests' JVM ends at once, so no test runs while the registries are in reach.
 */
const MAVEN_FETCH =
  "mvn -B -q --fail-never test -Dmaven.surefire.debug=-version -Dmaven.test.failure.ignore >/dev/null";

/** The second command reports what the first could not fetch. */
export const MAVEN_PREPARE = chain(MAVEN_FETCH, "mvn -B -q test-compile");

/** No classes are left to go stale. */
const MAVEN_INSTALL = chain(MAVEN_PREPARE, "mvn -B -q clean");

/** For a machine with no Maven, or with one that the project finds too old. */
const GET_MAVEN = chain(
  "mkdir -p ~/.local/bin ~/.local/maven",
  "curl -fsS https://repo.maven.apache.org/maven2/org/apache/maven/apache-maven/3.9.11/apache-maven-3.9.11-bin.tar.gz" +
    " | tar -xz --no-same-owner --strip-components=1 -C ~/.local/maven",
  "ln -sf ../maven/bin/mvn ~/.local/bin",
);

const SKIP_CHECKS = `echo 'MAVEN_OPTS="$MAVEN_OPTS -Denforcer.skip -Drat.skip -Dcheckstyle.skip"' >~/.mavenrc`;

export const maven: Manager = {
  manifests: /^pom\.xml$/,
  sources: /\.(java|kt|scala|groovy)$/,
  read: async () => ({
    installs: [
      { fetch: MAVEN_INSTALL },
      { fetch: chain(GET_MAVEN, MAVEN_INSTALL) },
      {
        fetch: chain(SKIP_CHECKS, MAVEN_INSTALL),
        caveat: "The build's checks of tool versions, licences and style are off.",
      },
    ],
    test: "mvn -B test",
  }),
};
