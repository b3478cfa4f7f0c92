import type { ComponentChildren } from "preact";

type Cells = ComponentChildren[];

/** Makes the rows of a table whose columns have these classes. Headings take only the class that aligns them. */
export function rowsOf(...classes: ("number" | "breaks" | "unbroken" | undefined)[]) {
  const heading = (cell: ComponentChildren, column: number) => (
    <th class={classes[column] === "number" ? "number" : undefined}>{cell}</th>
  );
  const data = (cell: ComponentChildren, column: number) => <td class={classes[column]}>{cell}</td>;
  return {
    headings: (...cells: Cells) => <tr>{cells.map(heading)}</tr>,
    row: (key: string | number, ...cells: Cells) => <tr key={key}>{cells.map(data)}</tr>,
  };
}
