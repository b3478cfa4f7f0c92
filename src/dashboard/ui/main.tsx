import { render } from "preact";
import { takeTokenFromLink } from "./api.ts";
import { App } from "./app.tsx";

takeTokenFromLink().then(() => render(<App />, document.body.appendChild(document.createElement("div"))));
