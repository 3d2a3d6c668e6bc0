export const MAX_SECONDS = 60;
export const MAX_MEMORY_MEGABYTES = 1024;
/** Anthropic's limit for a request with many images. */
export const MAX_IMAGE_SIDE = 2000;
/** Providers limit a whole request too, and it may hold some twenty images. */
export const MAX_IMAGE_BYTES = 1_000_000;

export interface Reading {
  text: string;
  /** What a person would see and the text lacks. Each can follow "it leaves out". */
  leftOut: string[];
}

export interface DocumentText {
  text: string;
  /** All that is left out, as a sentence. */
  missing?: string | undefined;
}

/** What the converting process gives for each job. */
export interface Results {
  pdf: DocumentText;
  /** Undefined for a zip file that is no document after all. */
  zipped: DocumentText | undefined;
  image: Uint8Array;
}

export interface Job {
  kind: keyof Results;
  bytes: Uint8Array;
}

export type Answer<Result> = { result: Result } | { unread: string };

/** Its message is a sentence that can follow "cannot read the file:". */
export class Unreadable extends Error {}

export const LOCKED = "it is locked with a password. Send a copy without one.";
export const OTHER_FORMAT = "its format is not one that is read. Save it as PDF, .docx or .xlsx.";
