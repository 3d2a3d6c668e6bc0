// Preloaded into each Node process, this writes the events that `parseTrace` reads. It sets
// breakpoints in the project's files alone, and handles each pause on the program's own thread.
"use strict";
const { openSync, readFileSync, realpathSync, writeSync } = require("node:fs");
const { Session } = require("node:inspector");
const { SourceMap } = require("node:module");
const { join } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { threadId } = require("node:worker_threads");
const { describe, describeError, ownField, valuesOf } = require("./values.cjs");
const settings = require("./settings.json");
const { parse, stringify } = JSON;

// A function keeps its breakpoints until it has had its share of pauses, which shrinks in a long
// run. After that, only an exception brings a call of it into the trace.
const [SHARE, FOCUS_SHARE, LATE_SHARE, LONG_RUN] = [1500, 5000, 60, 4000];
const [MOST_BREAKPOINTS, MOST_ERRORS, FRAMES_OF_AN_ERROR] = [20000, 2000, 12];
const NAMES = /(?<![\w$]|[^.]\.)[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)*/g;
const NOT_CODE = /"[^"]*"|'[^']*'|\/\/.*/g;
const GENERATED =
  /await __vite_ssr_import__\(|__vite_ssr_export(Name|All)__\(|defineProperty\(__vite_ssr/;
const HAND_OVER = "function (...all) { process[Symbol.for('troupe.debug')](all); }";

const session = new Session();
const logPath = join(__dirname, `${Date.now()}-${process.pid}-${threadId}.trace`);
const [scripts, files, functions] = [new Map(), new Map(), new Map()];
const used = { bytes: 0, pauses: 0, breakpoints: 0, errors: 0, ids: 0 };
/** The call last seen at each depth of the stack. */
const stack = [];
let log;
let handed;

/** On its own thread, a session answers at once. */
function post(method, params) {
  let answer;
  session.post(method, params, (_error, result) => {
    answer = result;
  });
  return answer;
}

function emit(is, call, fields) {
  if (used.bytes >= settings.bytes) return;
  log ??= openSync(logPath, "a");
  used.bytes += writeSync(log, `${stringify({ is, id: call.id, ...fields })}\n`);
}

function ownFile(url) {
  if (!files.has(url)) {
    files.set(url, undefined);
    try {
      const path = realpathSync(fileURLToPath(url));
      const name = path.slice(settings.root.length + 1);
      const isLibrary = name.split("/").some((part) => settings.libraries.includes(part));
      if (isLibrary || !path.startsWith(`${settings.root}/`)) return undefined;
      const inFocus = settings.focusFile !== "" && path.endsWith(`/${settings.focusFile}`);
      files.set(url, { name, inFocus, lines: readFileSync(path, "utf8").split("\n") });
    } catch {}
  }
  return files.get(url);
}

function sourceMapOf(address, scriptUrl) {
  try {
    if (!address) return undefined;
    const isInline = address.startsWith("data:");
    const base = isInline ? scriptUrl : new URL(address, scriptUrl);
    const text = isInline ? Buffer.from(address.split(",")[1], "base64") : readFileSync(base);
    const payload = parse(text.toString());
    const urlOf = (source) =>
      new URL(payload.sourceRoot ? join(payload.sourceRoot, source) : source, base).href;
    return new SourceMap({ ...payload, sources: payload.sources.map(urlOf) });
  } catch {}
}

/** The project's file and line at a location, unless a compiler made the code up. */
function placeOf({ scriptId, lineNumber, columnNumber }) {
  const script = scripts.get(scriptId);
  if (!script) return undefined;
  if (!script.map)
    return { file: script.file, line: Math.min(lineNumber + 1, script.file.lines.length) };
  if (GENERATED.test(script.code[lineNumber]?.slice(0, 1000) ?? "")) return undefined;
  const entry = script.map.findEntry(lineNumber, columnNumber);
  const file = entry.generatedLine === lineNumber && ownFile(entry.originalSource);
  return file ? { file, line: entry.originalLine + 1 } : undefined;
}

function onScript({ scriptId, url, sourceMapURL }) {
  if (!/^(file:|\/)/.test(url) || url.includes("/node_modules/")) return;
  const scriptUrl = url.startsWith("/") ? pathToFileURL(url).href : url;
  const file = ownFile(scriptUrl);
  if (!file) return;
  const map = sourceMapOf(sourceMapURL, scriptUrl);
  const code = map && post("Debugger.getScriptSource", { scriptId }).scriptSource.split("\n");
  scripts.set(scriptId, { file, map, code });
  if (scripts.size === 1) post("Debugger.setPauseOnExceptions", { state: "all" });
  if (used.breakpoints > MOST_BREAKPOINTS && !file.inFocus) return;

  let start = { scriptId, lineNumber: 0, columnNumber: 0 };
  let previous;
  for (;;) {
    const locations = post("Debugger.getPossibleBreakpoints", { start })?.locations ?? [];
    for (const { type, ...location } of locations) {
      const line = placeOf(location)?.line;
      if (!line || (type === "call" && line === previous)) continue;
      previous = line;
      used.breakpoints += 1;
      post("Debugger.setBreakpoint", { location });
    }
    // The inspector gives a thousand at a time.
    if (locations.length < 1000 || (used.breakpoints > MOST_BREAKPOINTS && !file.inFocus)) return;
    const { lineNumber, columnNumber } = locations.at(-1);
    start = { scriptId, lineNumber, columnNumber: columnNumber + 1 };
  }
}

/** The real objects behind the inspector's handles. */
function objectsOf(frame, handles) {
  handed = [];
  post("Runtime.callFunctionOn", {
    objectId: frame.scopeChain[0].object.objectId,
    functionDeclaration: HAND_OVER,
    arguments: handles.map(({ objectId, value, unserializableValue }) => ({
      objectId,
      value,
      unserializableValue,
    })),
    silent: true,
  });
  return handed;
}

function scopesOf(frame) {
  if (!frame.scopes) {
    const chain = frame.scopeChain.filter((scope) => scope.type !== "global");
    const [self, ...scopes] = objectsOf(frame, [frame.this, ...chain.map((scope) => scope.object)]);
    frame.scopes = self === undefined || self === globalThis ? scopes : [...scopes, { this: self }];
    frame.homes = chain.map(({ type, startLocation }) => type + stringify(startLocation));
    frame.locals = scopes[chain.findIndex((scope) => scope.type === "local")] ?? {};
  }
  return frame.scopes;
}

function namesOn({ file, line }) {
  const code = (file.lines[line - 1] ?? "").slice(0, 400).replace(NOT_CODE, " ");
  return [...new Set(code.match(NAMES))].slice(0, 12).map((name) => name.split(/\??\./));
}

/** The scope that a name belongs to. */
function homeOf(frame, [name]) {
  const index = scopesOf(frame).findIndex((scope) => Object.hasOwn(scope, name));
  return frame.homes[index];
}

/** The next pause may be outside the line's block, where its names mean something else. */
function endLine(frame, call, next) {
  const isLoop = /^\s*for\b/.test(call.file.lines[call.line - 1]) && next > call.line;
  const paths = call.names.filter(
    ({ path, home }) => isLoop || !home || homeOf(frame, path) === home,
  );
  const values = valuesOf(
    paths.map(({ path }) => path),
    scopesOf(frame),
  );
  // A loop makes its variable anew for each pass.
  if (next < call.line)
    for (const name in values) if (values[name] === "undefined") delete values[name];
  emit("values", call, { values });
}

/** An async function returns its promise, which by now holds the value. */
function returnedBy(frame) {
  let handle = frame.returnValue;
  if (handle.subtype === "promise") {
    const { objectId } = handle;
    const inner = post("Runtime.getProperties", {
      objectId,
      ownProperties: true,
    }).internalProperties;
    const part = (name) => inner.find((property) => property.name === name).value;
    if (part("[[PromiseState]]").value === "fulfilled") handle = part("[[PromiseResult]]");
  }
  const value = describe(objectsOf(frame, [handle])[0]);
  return handle === frame.returnValue ? `returned ${value}` : `returned a promise of ${value}`;
}

/** At a call's first line, the only locals with values are its arguments. */
function argumentsOf(frame, fn) {
  if (fn.name === "<module>") return {};
  scopesOf(frame);
  const isSet = (name) => ownField(frame.locals, name).value !== undefined;
  fn.parameters ??= Object.keys(frame.locals).filter(isSet);
  const names = fn.isHot ? fn.parameters : Object.keys(frame.locals).filter(isSet);
  return valuesOf(
    names.slice(0, 10).map((name) => [name]),
    [frame.locals],
  );
}

function functionOf(frame, file) {
  const { scriptId, lineNumber, columnNumber } = frame.functionLocation ?? frame.location;
  const key = [scriptId, lineNumber, columnNumber, frame.functionName].join();
  if (!functions.has(key)) {
    const isTop = lineNumber === 0 && columnNumber <= 0;
    const name = frame.functionName || (isTop ? "<module>" : "<anonymous>");
    const inFocus = settings.focusName ? name === settings.focusName : file.inFocus;
    functions.set(key, { name, inFocus, pauses: 0, waiting: [] });
  }
  return functions.get(key);
}

function begin(frames, index, fn, { file }, parent) {
  const call = { id: ++used.ids, fn, file, args: argumentsOf(frames[index], fn) };
  emit("call", call, { parent, file: file.name, name: fn.name, values: call.args });
  if (fn.isHot) emit("gap", call);
  else fn.waiting = [...fn.waiting.slice(-50), call];
  return call;
}

/** The inspector gives frames no identity, so a call that resumes is known by its arguments. */
function resumed(frame, fn, current) {
  const waiting = fn.waiting.filter((call) => call.mayPause || call === current);
  if (waiting.length < 2) return waiting[0];
  scopesOf(frame);
  const now = valuesOf(fn.parameters?.map((name) => [name]) ?? [], [frame.locals]);
  const likeness = (call) =>
    Object.keys(now).filter((name) => now[name] === call.args[name]).length;
  return waiting.reduce((best, call) => (likeness(call) > likeness(best) ? call : best));
}

/** The project's frames with their calls, from the inside out. */
function ownFrames(frames, { isEntry, isError }) {
  const own = [];
  let isNew = false;
  for (let index = frames.length - 1; index >= 0; index -= 1) {
    const frame = frames[index];
    const place = placeOf(frame.location);
    if (!place) continue;
    const fn = functionOf(frame, place.file);
    const depth = frames.length - 1 - index;
    let call = stack[depth]?.fn === fn && !stack[depth].isOver && !isNew ? stack[depth] : undefined;
    if (fn.isHot) {
      // Its calls come and go unseen, so the one that was last here may be long over.
      if (isError && own.length > 0) call = undefined;
    } else if (index === 0 && isEntry) {
      // A loop at the very top of a function comes back to its first line.
      if (call?.mayPause || call?.hasRaised) call = undefined;
    } else if (!call || (call.mayPause && index === 0)) {
      call = resumed(frame, fn, call) ?? fn.waiting.at(-1);
    }
    if (!call) {
      const caller = own[0] && [own[0].call.id, own[0].place.line];
      call = begin(frames, index, fn, place, caller);
      isNew = fn.isHot;
    }
    stack[depth] = call;
    own.unshift({ frame, place, call });
  }
  stack.length = frames.length;
  return own;
}

function onBreakpoint({ callFrames: frames, hitBreakpoints }) {
  const [frame] = frames;
  const place = placeOf(frame.location);
  if (!place) return;
  const fn = functionOf(frame, place.file);
  const share = fn.inFocus ? FOCUS_SHARE : used.pauses < LONG_RUN ? SHARE : LATE_SHARE;
  if (fn.isHot || fn.pauses > share) {
    for (const call of fn.waiting.splice(0)) if (!call.hasRaised) emit("gap", call);
    fn.isHot = true;
    for (const breakpointId of hitBreakpoints) post("Debugger.removeBreakpoint", { breakpointId });
    return;
  }
  // The deeper the stack, the more a pause costs.
  fn.pauses += 1 + frames.length / 20;
  used.pauses += 1 + frames.length / 20;

  const at = `${frame.location.lineNumber}:${frame.location.columnNumber}`;
  fn.entry ??= at;
  const [{ call }] = ownFrames(frames, { isEntry: at === fn.entry });
  const isNewPass = call.spots?.has(at);
  if (call.line !== place.line || isNewPass) {
    if (call.line && !call.hasRaised) endLine(frame, call, place.line);
    emit("line", call, { line: place.line });
    const mayPause = /\b(await|yield)\b/.test(place.file.lines[place.line - 1] ?? "");
    const names = namesOn(place).map((path) => ({ path, home: homeOf(frame, path) }));
    Object.assign(call, { line: place.line, names, spots: new Set(), hasRaised: false, mayPause });
  }
  call.spots.add(at);
  if (frame.returnValue) {
    endLine(frame, call, place.line);
    emit("return", call, { value: fn.name === "<module>" ? "" : returnedBy(frame) });
    call.isOver = true;
    fn.waiting = fn.waiting.filter((other) => other !== call);
  }
}

function onError({ callFrames: frames, data }) {
  if (++used.errors === MOST_ERRORS) post("Debugger.setPauseOnExceptions", { state: "uncaught" });
  const own = ownFrames(frames, { isError: true }).slice(0, FRAMES_OF_AN_ERROR);
  if (own.length === 0) return;
  const error = describeError(objectsOf(own[0].frame, [data])[0]);
  for (const { frame, place, call } of own) {
    const values = valuesOf(namesOn(place), scopesOf(frame));
    emit("raise", call, { line: place.line, error, below: frame !== frames[0], values });
  }
  own[0].call.hasRaised = own[0].frame === frames[0];
}

/** A fault of the tracer must not become the program's. */
const guarded =
  (handle) =>
  ({ params }) => {
    try {
      handle(params);
    } catch {}
  };

Object.defineProperty(process, Symbol.for("troupe.debug"), {
  value: (all) => {
    handed = all;
  },
});
session.on("Debugger.scriptParsed", guarded(onScript));
session.on(
  "Debugger.paused",
  guarded((pause) => {
    if (pause.reason === "exception" || pause.reason === "promiseRejection") onError(pause);
    else onBreakpoint(pause);
  }),
);
try {
  session.connect();
  post("Debugger.enable");
} catch {
  // The process that leads "node --test" has no inspector. Its children, which run the tests, do.
}
