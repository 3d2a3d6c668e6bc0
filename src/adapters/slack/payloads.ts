/** The fields that we read. Slack's own types differ between events and history, and promise too much. */

export interface SlackFile {
  id?: string;
  name?: string;
  title?: string;
  size?: number;
  mimetype?: string;
  filetype?: string;
  mode?: string;
  url_private?: string;
  url_private_download?: string;
  /** A clip's first words, and the address of all of them. */
  transcription?: { preview?: { content?: string; has_more?: boolean } };
  vtt?: string;
  list_csv_download_url?: string;
  /** An email's. */
  from?: { original?: string }[];
  subject?: string;
  plain_text?: string;
  original_attachment_count?: number;
}

interface Point {
  label?: string;
  value?: number;
}

export interface Chart {
  segments?: Point[];
  series?: { name?: string; data?: Point[] }[];
}

/** A block, an element or a text object. */
export interface Block {
  type?: string;
  block_id?: string;
  text?: string | Block;
  elements?: Block[];
  style?: string | { code?: boolean; strike?: boolean };
  indent?: number;
  offset?: number;
  url?: string;
  value?: string | number;
  name?: string | Block;
  user_id?: string;
  channel_id?: string;
  usergroup_id?: string;
  team_id?: string;
  range?: string;
  timestamp?: number;
  caption?: string;
  rows?: (Block | null)[][];
  chart?: Chart;
  alt_text?: string;
  image_url?: string;
  slack_file?: { id?: string; url?: string };
  title_url?: string;
  video_url?: string;
  file?: SlackFile;
}

/** An app's card, a pasted table, the preview of a link or, with `is_share`, a forwarded message. */
export interface Attachment
  extends Pick<SlackMessage, "text" | "blocks" | "attachments" | "files"> {
  is_share?: boolean;
  is_msg_unfurl?: boolean;
  message_blocks?: { message?: Pick<SlackMessage, "blocks" | "attachments" | "files"> }[];
  from_url?: string;
  original_url?: string;
  app_unfurl_url?: string;
  author_name?: string;
  author_subname?: string;
  pretext?: string;
  title?: string;
  title_link?: string;
  fields?: { title?: string; value?: string }[];
  image_url?: string;
  actions?: { text?: string; url?: string }[];
  footer?: string;
  fallback?: string;
  list?: unknown;
  list_record?: unknown;
}

export interface SlackMessage {
  subtype?: string;
  ts?: string;
  thread_ts?: string;
  user?: string;
  /** The author's workspace, where it may differ from `team`. */
  user_team?: string;
  team?: string;
  bot_id?: string;
  app_id?: string;
  bot_profile?: { name?: string; app_id?: string; team_id?: string };
  username?: string;
  text?: string;
  files?: SlackFile[];
  edited?: { ts?: string };
  latest_reply?: string;
  blocks?: Block[];
  attachments?: Attachment[];
  metadata?: { event_payload?: unknown };
}

export interface SlackEvent extends SlackMessage {
  type: string;
  channel?: string;
  message?: SlackMessage;
  previous_message?: SlackMessage;
  deleted_ts?: string;
  event_ts?: string;
  /** An emoji's name, what it is on, and who posted that. A post under a persona may name nobody. */
  reaction?: string;
  item?: { type?: string; channel?: string; ts?: string };
  item_user?: string;
}

export interface CommandPayload {
  command: string;
  text?: string;
  channel_id: string;
  team_id?: string;
  user_id: string;
  user_name?: string;
  trigger_id: string;
  response_url?: string;
}

export interface ClickPayload {
  user: { id: string; username?: string; team_id?: string };
  channel?: { id: string };
  container?: { channel_id?: string; thread_ts?: string };
  message?: SlackMessage;
  actions?: { value?: string; action_ts?: string }[];
  trigger_id?: string;
  response_url?: string;
}
