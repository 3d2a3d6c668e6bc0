import { cargoTest } from "./cargo.ts";
import { goTest } from "./go.ts";
import { jest, mocha, vitest } from "./jest-like.ts";
import { maven } from "./maven.ts";
import { nodeTest } from "./node-test.ts";
import { pytest } from "./pytest.ts";
import { tap } from "./tap.ts";

export const RUNNERS = [pytest, vitest, jest, mocha, nodeTest, tap, goTest, cargoTest, maven];
