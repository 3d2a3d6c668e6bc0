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
  username?: string;
  text?: string;
  files?: SlackFile[];
  edited?: { ts?: string };
  latest_reply?: string;
  blocks?: { block_id?: string }[];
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
