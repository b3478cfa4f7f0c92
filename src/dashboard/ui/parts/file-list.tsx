import { formatCount } from "../../../base/text.ts";
import type { Card } from "../../model.ts";
import { api } from "../api.ts";
import { useLoad } from "../hooks.ts";
import { linkTo } from "../place.ts";
import { Status } from "./status.tsx";

export function FileList({ card: { id: session, calls } }: { card: Card }) {
  const { data: files, error } = useLoad({ load: () => api.files(session), subject: session, version: calls });
  return (
    <section class="panel">
      <Status data={files} error={error} />
      {files && !files.length && <p class="quiet">No call of this session read or changed a file.</p>}
      {files && files.length > 0 && (
        <table>
          <thead>
            <tr>
              <th>File to follow</th>
              <th class="number">Reads</th>
              <th class="number">Changes</th>
              <th class="number">Last turn</th>
            </tr>
          </thead>
          <tbody>
            {files.map(({ path, reads, changes, turn }) => (
              <tr key={path}>
                <td class="breaks">
                  <a href={linkTo({ session, file: path })}>{path}</a>
                </td>
                <td class="number">{formatCount(reads)}</td>
                <td class="number">{formatCount(changes)}</td>
                <td class="number">{turn ? formatCount(turn) : "-"}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
