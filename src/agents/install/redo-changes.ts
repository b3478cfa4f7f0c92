import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { followLinks } from "../../base/links.ts";
import {
  applyChange,
  type Change,
  checkWritable,
  holds,
  inFile,
  isSameFile,
  readText,
  type Text,
  undoInFile,
  type Wanted,
  wantedOf,
} from "./file-changes.ts";

export interface Write {
  file: string;
  before: Text;
  after: Text;
}

/** The writes that take back the changes that were made to some files, and make others. Each file is read once. */
export class RedoChanges {
  /** A file has more than one only after an install that was stopped half way. */
  readonly undone: Change[] = [];
  readonly #files = new Map<string, Write>();

  constructor(undone: Change[]) {
    for (const change of undone) this.add(change);
  }

  get files(): Write[] {
    return [...this.#files.values()];
  }

  changesTo(file: string): Change[] {
    return this.undone.filter((change) => isSameFile(change.file, file));
  }

  /** A file's text as it is. */
  found(file: string): Text {
    return this.#open(file).before;
  }

  /** Its text without the changes. */
  read(file: string): Text {
    return inFile(file, () => this.changesTo(file).reduce(undoInFile, this.found(file)));
  }

  /** Takes back one more change. */
  add(change: Change): void {
    this.undone.push(change);
    this.#open(change.file).after = this.read(change.file);
  }

  /** Leaves a file as it is after all. */
  keep(file: string): Change[] {
    this.#open(file).after = this.found(file);
    return this.changesTo(file);
  }

  make(wanted: Wanted): Change {
    const file = resolve(wanted.file);
    const [write, clean, [earlier, ...more]] = [this.#open(file), this.read(file), this.changesTo(file)];
    return inFile(file, () => {
      const { text, change } = applyChange(clean, { ...wanted, file });
      // The user may have moved or formatted what is there, which is no reason to write it again.
      const isInPlace =
        earlier &&
        !more.length &&
        holds(write.before, earlier) &&
        isDeepStrictEqual(wantedOf(earlier), wantedOf(change));
      write.after = isInPlace ? write.before : text;
      return isInPlace ? earlier : { ...change, folder: earlier?.folder ?? change.folder };
    });
  }

  /** Throws if one of them is not allowed. */
  listWrites(): Write[] {
    const changed = this.files.filter(({ before, after }) => before !== after);
    for (const { file } of changed) inFile(file, () => checkWritable(file));
    return changed;
  }

  #open(file: string): Write {
    const key = inFile(file, () => followLinks(file));
    const known = this.#files.get(key);
    if (known) return known;
    const before = inFile(file, () => readText(file));
    const write = { file, before, after: before };
    this.#files.set(key, write);
    return write;
  }
}
