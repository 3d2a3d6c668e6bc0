import type { VNode } from "preact";

const PATHS = {
  back: "M15 5l-7 7 7 7",
  check: "M5 13l4 4L19 7",
  chevron: "M9 6l6 6-6 6",
  clip: "M19 11l-7.5 7.5a4.6 4.6 0 01-6.5-6.5l8-8a3 3 0 014.3 4.3l-8 8a1.4 1.4 0 01-2-2L14.5 7",
  clock: "M20 12a8 8 0 11-16 0 8 8 0 0116 0zM12 8v4l3 2",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  hash: "M10 4L8 20M16 4l-2 16M5 9h15M4 15h15",
  menu: "M4 7h16M4 12h16M4 17h16",
  message: "M4 5h16v11h-9l-4 4v-4H4z",
  model: "M12 3l2 7 7 2-7 2-2 7-2-7-7-2 7-2z",
  note: "M6 21V4h12l-3 4 3 4H6",
  plus: "M12 5v14M5 12h14",
  question: "M9 9a3 3 0 114.5 2.6c-1 .6-1.5 1.2-1.5 2.4M12 18v.1",
  route: "M4 12h15M14 6l6 6-6 6",
  runs: "M4 6h9M8 12h12M6 18h8",
  search: "M17 10.5a6.5 6.5 0 11-13 0 6.5 6.5 0 0113 0zM15.5 15.5L20 20",
  send: "M12 19V5M6 11l6-6 6 6",
  spend: "M5 19v-6M12 19V5M19 19V9",
  teams:
    "M15 7a3 3 0 11-6 0 3 3 0 016 0zM9 17a3 3 0 11-6 0 3 3 0 016 0zM21 17a3 3 0 11-6 0 3 3 0 016 0z",
  theme: "M20 14.5A8.5 8.5 0 019.5 4 8.5 8.5 0 1020 14.5z",
  tool: "M5 7l5 5-5 5M13 18h6",
  trash: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  onClick(): void;
}

export function IconButton({ icon, label, onClick }: IconButtonProps): VNode {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
