#!/usr/bin/env node
import { CommanderError } from "commander";
import { errorMessage } from "../base/errors.ts";
import { tell } from "./output.ts";
import { runProgram } from "./program.ts";

// A reader such as `head` may close the pipe before the output ends.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") process.exit(0);
  tell(`cannot write the output: ${error.message}`);
  process.exit(1);
});

const args = process.argv.slice(2);
try {
  await runProgram(args.length ? args : ["demo"]);
} catch (error) {
  // Commander prints its own errors before it throws them.
  if (!(error instanceof CommanderError)) tell(errorMessage(error));
  process.exitCode = error instanceof CommanderError ? error.exitCode : 1;
}
