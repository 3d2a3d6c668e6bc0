import { PROVIDERS } from "../config/providers.ts";
import { ModelError, type ModelFault } from "../team/model.ts";
import type { Failure } from "./failure.ts";

/** How messages name a model and its settings. */
export interface Subject {
  model: string;
  server: string;
  secrets: string[];
  setting(key: string): string;
}

const OVERFLOW =
  /context_length_exceeded|exceed_context_size|exceeds? the (available )?context|exceed context limit|prompt is too long|input token count.*exceeds|maximum (context|model) length|context (size|length) (has been )?exceeded|request_too_large/i;
const NO_CREDIT =
  /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_(error|hard_limit|not_active)|credit balance|spend(ing)? limit|API usage limits/i;
const BAD_KEY = /invalid_api_key|authentication_error|API key (not valid|expired)|API_KEY_INVALID/i;
const NO_MODEL =
  /model_not_found|DeploymentNotFound|not a valid model|invalid model|model_decommissioned/i;
const FILTERED = /content_filter|content_policy|moderation|flagged/i;
/** Some servers parse the model's call themselves, and answer with an error when they cannot. */
const BAD_CALL =
  /tool_use_failed|(error parsing|failed to parse) (the )?tool.call|malformed_function_call/i;
const WINDOW =
  /(?:context length is|context size \(|configured limit of|tokens allowed \(|tokens >) ?(\d{3,})/;
const QUOTE_LENGTH = 300;

export function isOverflow(failure: Failure): boolean {
  const { status } = failure.details;
  // A request above the whole allowance for a minute never gets through, however long it waits.
  if (status === 429) return /request too large/i.test(failure.message);
  return status === 413 || OVERFLOW.test(failure.words);
}

/** The size of the context window, when an overflow states it. */
export function windowIn(failure: Failure): number | undefined {
  const stated = isOverflow(failure) ? WINDOW.exec(failure.message)?.[1] : undefined;
  return stated === undefined ? undefined : Number(stated);
}

/** The server has no such model, or the address is wrong. */
export function isNotServed({ kind, details: { status }, words }: Failure): boolean {
  return kind === "answered" && (status === 404 || status === 405 || NO_MODEL.test(words));
}

function isBadReply({ kind, words }: Failure): boolean {
  return kind === "malformed" || kind === "failed" || BAD_CALL.test(words);
}

function malformed({ model, setting }: Subject): [ModelFault, string] {
  return [
    "transient",
    `${model} wrote a tool call that could not be read. If this keeps happening, change ${setting("model")}.`,
  ];
}

function filtered({ model, server }: Subject): [ModelFault, string] {
  return [
    "refused",
    `${model} refused, or the content filter of ${server} stopped it. Reword the request.`,
  ];
}

function diagnoseHeader({ words }: Failure, subject: Subject): [ModelFault, string] | undefined {
  const [header, variable] =
    Object.values(PROVIDERS)
      .flatMap(({ headerVariables = {} }) => Object.entries(headerVariables))
      .find(([name]) => words.includes(name)) ?? [];
  if (!header) return undefined;
  return [
    "setup",
    `${subject.server} needs a valid \`${header}\` header with this key. Set \`${variable}\`, or the header in ${subject.setting("headers")}.`,
  ];
}

function diagnoseAnswer(failure: Failure, subject: Subject): [ModelFault, string] {
  const { model, server, setting } = subject;
  const { status, retryAfterMs } = failure.details;
  const { words } = failure;
  if (BAD_CALL.test(words)) return malformed(subject);
  if (NO_CREDIT.test(words) || (status === 402 && retryAfterMs === undefined)) {
    return [
      "credit",
      `The account behind ${model} is out of credit or at its spending limit. Add credit or raise the limit with the provider, or change ${setting("apiKey")}.`,
    ];
  }
  if (isOverflow(failure)) {
    return [
      "overflow",
      `The conversation is too long for ${model}. If this keeps happening, lower ${setting("contextWindow")} to what the server holds.`,
    ];
  }
  if (FILTERED.test(words)) return filtered(subject);
  if (status === 401 || BAD_KEY.test(words)) {
    return ["setup", `${server} needs a valid key for ${model}. Check ${setting("apiKey")}.`];
  }
  if (status === 403) {
    return [
      "setup",
      `${server} does not let this key use ${model}. Grant it access, or change ${setting("apiKey")} or ${setting("model")}.`,
    ];
  }
  if (isNotServed(failure)) {
    return [
      "setup",
      `${server} does not serve ${model} at that address. Check ${setting("model")} and ${setting("baseUrl")}, which usually ends in /v1.`,
    ];
  }
  if (status === 429 || status === 402 || /rate_limit/.test(words)) {
    return ["transient", `${server} is limiting the rate of calls to ${model}.`];
  }
  const failedMidway = status === undefined && !/invalid_/.test(words);
  if (failedMidway || status === 408 || status === 409 || (status ?? 0) >= 500) {
    return ["transient", `${server} is overloaded or failing, so ${model} gave no reply.`];
  }
  return [
    "refused",
    `${server} refused the request to ${model}. Check that model's settings, or change ${setting("model")}.`,
  ];
}

function diagnose(failure: Failure, subject: Subject): [ModelFault, string] {
  const { model, server, setting } = subject;
  switch (failure.kind) {
    case "answered":
      return diagnoseHeader(failure, subject) ?? diagnoseAnswer(failure, subject);
    case "malformed":
      return malformed(subject);
    case "filtered":
      return filtered(subject);
    case "unreachable":
      return [
        "transient",
        `Could not reach ${server} for ${model}. Check that it is running, and check ${setting("baseUrl")}.`,
      ];
    case "barred":
      return ["transient", `Could not reach ${server} for ${model} through the proxy.`];
    case "redirected":
      return [
        "setup",
        `${server} redirects calls to another server, and they are not sent on. If you trust that one, put its address in ${setting("baseUrl")}.`,
      ];
    case "silent":
      return [
        "transient",
        `${model} went silent. If it is only slow, raise ${setting("timeout")}.`,
      ];
    case "failed":
    case "broken":
      return ["transient", `The reply of ${model} broke off before its end.`];
    case "foreign":
      return [
        "setup",
        `${server} answered, but not as a model server does. Check ${setting("baseUrl")}, which usually ends in /v1.`,
      ];
  }
}

function quote(failure: Failure, secrets: string[]): string {
  const said = secrets
    // A placeholder such as "x" is no secret, and hiding it would garble the text.
    .filter((secret) => secret.length >= 6)
    .reduce((text, secret) => text.replaceAll(secret, "[key]"), failure.message)
    .replace(/\b(sk-|AIza|gsk_)[\w*-]{6,}/g, "[key]")
    .replace(/<(!doctype|html).*/is, "")
    .replace(/\s+/g, " ")
    .trim();
  const short = said.length > QUOTE_LENGTH ? `${said.slice(0, QUOTE_LENGTH)}…` : said;
  return [failure.details.status, short].filter(Boolean).join(": ");
}

/** The result has no `cause`, because loggers print causes and servers quote keys. */
export function explain(failure: Failure, subject: Subject, moreAdvice = ""): ModelError {
  const [fault, advice] = diagnose(failure, subject);
  const said = quote(failure, subject.secrets);
  const message = [advice, moreAdvice, said && `(${said})`].filter(Boolean).join(" ");
  const { retryAfterMs, billed, usage } = failure.details;
  const badReply = isBadReply(failure);
  return new ModelError(fault, message, {
    retryAfterMs,
    billed: billed || badReply || usage !== undefined,
    usage,
    badReply,
  });
}
