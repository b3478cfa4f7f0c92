import { render } from "preact";
import { App } from "./app.tsx";
import { logInByLink } from "./log-in.ts";
import { keepScroll } from "./scroll.ts";

Promise.resolve(logInByLink()).then((refusal) => {
  keepScroll();
  render(<App refusal={refusal} />, document.body.appendChild(document.createElement("div")));
});
