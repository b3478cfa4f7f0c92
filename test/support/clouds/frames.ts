import { crc32 } from "node:zlib";

// Bedrock's event stream, written and read by hand, so that the product's library does not check itself.

export const FRAMES = "application/vnd.amazon.eventstream";

const number = (value, bytes) => Buffer.from(value.toString(16).padStart(bytes * 2, "0"), "hex");
const withChecksum = (bytes) => Buffer.concat([bytes, number(crc32(bytes), 4)]);

export function frame(headers, payload) {
  const head = Buffer.concat(
    Object.entries(headers).flatMap(([name, value]) =>
      [number(name.length, 1), name, number(7, 1), number(value.length, 2), value].map((part) => Buffer.from(part)),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = withChecksum(Buffer.concat([number(16 + head.length + body.length, 4), number(head.length, 4)]));
  return withChecksum(Buffer.concat([prelude, head, body]));
}

/** Bedrock pads each chunk with a field of its own. */
export const chunk = (event) =>
  frame(
    { ":event-type": "chunk", ":content-type": "application/json", ":message-type": "event" },
    { bytes: Buffer.from(JSON.stringify(event) ?? "").toString("base64"), p: "abcdef" },
  );

export const exception = (type, message) =>
  frame({ ":exception-type": type, ":content-type": "application/json", ":message-type": "exception" }, { message });

/** Each frame's headers, as text, with its payload and the event in that. It throws unless all frames are whole and sound. */
export function readFrames(stream) {
  const frames = [];
  for (let rest = Buffer.from(stream); rest.length; rest = rest.subarray(rest.readUInt32BE(0))) {
    const [length, headLength] = [rest.readUInt32BE(0), rest.readUInt32BE(4)];
    for (const end of [8, length - 4])
      if (crc32(rest.subarray(0, end)) !== rest.readUInt32BE(end)) throw new Error("a frame's checksum is wrong");
    const payload = JSON.parse(rest.subarray(12 + headLength, length - 4));
    const text = payload.bytes && Buffer.from(payload.bytes, "base64").toString();
    frames.push({ headers: String(rest.subarray(12, 12 + headLength)), payload, event: text && JSON.parse(text) });
  }
  return frames;
}

export const eventsIn = (text) => Array.from(text.matchAll(/^data: (\{.*)$/gm), ([, data]) => JSON.parse(data));
