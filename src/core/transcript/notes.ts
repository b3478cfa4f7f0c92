/**
 * What has been worked out about a thing so far. A part's notes pass from one request to the next with its hash, so they
 * last exactly as long as its transcript is remembered, however large that is.
 */
export type Notes = ({ value: unknown; basis?: unknown[] } | undefined)[];

export interface Noted {
  notes: Notes;
}

let slots = 0;

/**
 * The same function, which keeps its last result in its subject's notes. `basisOf` lists whatever the result depends on
 * beside the subject's own text, and another thing's notes may stand for its text there. The notes of a part outlive the
 * objects of one request, so a result that is kept in them must hold no `Original`, call or message.
 */
export function remember<Subject extends Noted, Value, Context = void>(
  read: (subject: Subject, context: Context) => Value,
  basisOf?: (subject: Subject, context: Context) => unknown[],
): (subject: Subject, context: Context) => Value {
  const slot = slots++;
  return (subject, context) => {
    const known = subject.notes[slot];
    const basis = basisOf?.(subject, context);
    if (known && (!basis || isSameList(basis, known.basis))) return known.value as Value;
    const value = read(subject, context);
    subject.notes[slot] = { value, basis };
    return value;
  };
}

function isSameList(one: unknown[], other: unknown[] = []): boolean {
  for (let index = 0; index < one.length; index++) if (one[index] !== other[index]) return false;
  return one.length === other.length;
}
