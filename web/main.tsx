import { render } from "preact";
import { App } from "./app.tsx";
import { followAddress } from "./data/route.ts";
import { applyTheme } from "./parts/sidebar.tsx";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/shell.css";
import "./styles/text.css";
import "./styles/chat.css";
import "./styles/composer.css";
import "./styles/run-list.css";
import "./styles/runs.css";
import "./styles/spend.css";
import "./styles/timeline.css";
import "./styles/graph.css";

applyTheme();
followAddress();
render(<App />, document.body.appendChild(document.createElement("div")));
