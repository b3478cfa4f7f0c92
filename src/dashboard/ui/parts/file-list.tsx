import { formatCount } from "../../../base/text.ts";
import type { FileUse } from "../../follow/list-files.ts";
import type { Card } from "../../model.ts";
import { useAnswer } from "../api.ts";
import { linkTo } from "../place.ts";
import { Status } from "./status.tsx";
import { rowsOf } from "./table.tsx";

const { headings, row } = rowsOf("breaks", "number", "number", "number");

export function FileList({ card: { id: session, calls } }: { card: Card }) {
  const { data: files, error } = useAnswer("files", { session }, calls);
  const fileRow = ({ path, reads, changes, turn }: FileUse) => {
    const link = <a href={linkTo({ session, file: path })}>{path}</a>;
    return row(path, link, formatCount(reads), formatCount(changes), turn ? formatCount(turn) : "-");
  };
  return (
    <section class="panel">
      <Status data={files} error={error} />
      {files && !files.length && <p class="quiet">No call of this session read or changed a file.</p>}
      {files && files.length > 0 && (
        <table>
          <thead>{headings("File to follow", "Reads", "Changes", "Last turn")}</thead>
          <tbody>{files.map(fileRow)}</tbody>
        </table>
      )}
    </section>
  );
}
