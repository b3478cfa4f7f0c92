import { cpSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { scratchFolder } from "../support/scratch-home.ts";

/**
 * Carries out the steps of a Dockerfile on this machine, with a folder for each stage and no image. `given` has a folder
 * for each stage that is not to be run. Gives the last stage's folder, and the instructions that say how it is started.
 */
export function followRecipe(context, { shell, given = {} }) {
  const lines = (file) => readFileSync(join(context, file), "utf8").split("\n");
  const sent = lines(".dockerignore").flatMap((line) => (line.startsWith("!") ? line.slice(1) : []));
  const [stages, starts] = [{}, {}];
  let stage;
  for (const line of lines("Dockerfile").filter((text) => /^\w/.test(text))) {
    const [instruction, ...words] = line.split(" ");
    if (instruction === "FROM") {
      stage = stages[words[2]] = { folder: given[words[2]] ?? scratchFolder(), isGiven: words[2] in given };
    } else if (instruction === "WORKDIR") {
      stage.workdir = words[0];
    } else if (instruction === "RUN") {
      if (!stage.isGiven) shell(words.join(" "), stage.folder);
    } else if (instruction === "COPY") {
      const from = words[0].startsWith("--from=") && stages[words.shift().slice("--from=".length)];
      const target = words.pop();
      for (const source of words) {
        if (from ? !source.startsWith(`${from.workdir}/`) : !sent.includes(source))
          throw new Error(`there is no ${source}`);
        const path = from ? join(from.folder, source.slice(from.workdir.length)) : join(context, source);
        const to = join(stage.folder, target, target.endsWith("/") ? basename(source) : "");
        if (!stage.isGiven) cpSync(path, to, { recursive: true, verbatimSymlinks: true });
      }
    } else {
      starts[instruction] = line.endsWith("]") ? JSON.parse(line.slice(line.indexOf("["))) : words.join(" ");
    }
  }
  return { folder: stage.folder, ...starts };
}
