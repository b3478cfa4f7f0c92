import type { ComponentChildren } from "preact";
import { foldOf } from "../place.ts";

/** A part of a page that unfolds on a click. */
export function Fold(props: {
  name: string;
  label: string;
  startsOpen?: boolean;
  class?: string;
  children: ComponentChildren;
}) {
  const { isOpen, toggle } = foldOf(props.name, props.startsOpen);
  const onClick = (event: MouseEvent) => {
    event.preventDefault();
    toggle();
  };
  return (
    <details class={props.class} open={isOpen}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a button already, and its keys click it */}
      <summary onClick={onClick}>{props.label}</summary>
      {props.children}
    </details>
  );
}
