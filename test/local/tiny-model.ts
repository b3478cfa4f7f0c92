import { writeFileSync } from "node:fs";

// A model in GGUF, version 3, that real servers load at once. Its one layer is all zeros, so the next token depends only
// on the last: it says REPLY and stops. The server's template, tokenizer, cache and streams are all still in use.

export const REPLY = "Noted";
export const TRAINED_WINDOW = 131_072;
const WIDTH = 32;
const ALIGNMENT = 32;
const VALUE = { u32: 4, i32: 5, f32: 6, string: 8, array: 9 };
const TOKEN = { normal: 1, unknown: 2, control: 3, byte: 6 };
const F32_TENSOR = 0;

const raw = (numbers) => Buffer.from(numbers.buffer);
const u64 = (value) => raw(BigUint64Array.of(BigInt(value)));
const WRITE = {
  u32: (value) => raw(Uint32Array.of(value)),
  i32: (value) => raw(Int32Array.of(value)),
  f32: (value) => raw(Float32Array.of(value)),
  string: (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]),
};
const one = (type, value) => [WRITE.u32(VALUE[type]), WRITE[type](value)];
const many = (type, values) => [
  WRITE.u32(VALUE.array),
  WRITE.u32(VALUE[type]),
  u64(values.length),
  ...values.map(WRITE[type]),
];
const aligned = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

/** With runs of up to three small letters, a token holds about two bytes of text. */
function listTokens() {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const extend = (starts) => starts.flatMap((start) => letters.map((letter) => start + letter));
  const printable = Array.from({ length: 94 }, (_, index) => String.fromCharCode(33 + index));
  const pairs = extend(["▁", ...letters]);
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
  return [
    ["<unk>", TOKEN.unknown],
    ["<s>", TOKEN.control],
    ["</s>", TOKEN.control],
    ...bytes.map((text) => [text, TOKEN.byte]),
    ...["▁", ...printable, ...pairs, ...extend(pairs), REPLY].map((text) => [text, TOKEN.normal]),
  ];
}

const tensor = (name, shape, valueAt = () => 0) => ({
  name,
  shape,
  data: aligned(
    raw(
      Float32Array.from({ length: shape[0] * (shape[1] ?? 1) }, (_, at) => valueAt(Math.floor(at / WIDTH), at % WIDTH)),
    ),
  ),
});

/** `template` is in Jinja. */
export function writeTinyModel(path, template) {
  const tokens = listTokens();
  const texts = tokens.map(([text]) => text);
  const [start, end, reply] = ["<s>", "</s>", REPLY].map((text) => texts.indexOf(text));
  const metadata = Object.entries({
    "general.architecture": one("string", "llama"),
    "general.file_type": one("u32", F32_TENSOR),
    "llama.context_length": one("u32", TRAINED_WINDOW),
    "llama.embedding_length": one("u32", WIDTH),
    "llama.feed_forward_length": one("u32", WIDTH),
    "llama.block_count": one("u32", 1),
    "llama.attention.head_count": one("u32", 1),
    "llama.attention.head_count_kv": one("u32", 1),
    "llama.attention.layer_norm_rms_epsilon": one("f32", 1e-5),
    "llama.rope.dimension_count": one("u32", WIDTH),
    "tokenizer.chat_template": one("string", template),
    "tokenizer.ggml.model": one("string", "llama"),
    "tokenizer.ggml.tokens": many("string", texts),
    "tokenizer.ggml.scores": many(
      "f32",
      texts.map(({ length }) => length),
    ),
    "tokenizer.ggml.token_type": many(
      "i32",
      tokens.map(([, type]) => type),
    ),
    "tokenizer.ggml.bos_token_id": one("u32", start),
    "tokenizer.ggml.eos_token_id": one("u32", end),
  });
  const projections = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
  const tensors = [
    // The reply lies on axis 1 and every other token on axis 0. Axis 0 leads to the reply, and axis 1 to the end.
    tensor("token_embd.weight", [WIDTH, texts.length], (token, axis) => Number(axis === Number(token === reply))),
    tensor("output.weight", [WIDTH, texts.length], (token, axis) => (token === [reply, end][axis] ? 20 : 0)),
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => tensor(`${name}.weight`, [WIDTH], () => 1)),
    ...projections.map((name) => tensor(`blk.0.${name}.weight`, [WIDTH, WIDTH])),
  ];
  let offset = 0;
  const descriptions = tensors.flatMap(({ name, shape, data }) => {
    const at = offset;
    offset += data.length;
    return [WRITE.string(name), WRITE.u32(shape.length), ...shape.map(u64), WRITE.u32(F32_TENSOR), u64(at)];
  });
  const header = Buffer.concat([
    Buffer.from("GGUF"),
    WRITE.u32(3),
    u64(tensors.length),
    u64(metadata.length),
    ...metadata.flatMap(([key, value]) => [WRITE.string(key), ...value]),
    ...descriptions,
  ]);
  writeFileSync(path, Buffer.concat([aligned(header), ...tensors.map(({ data }) => data)]));
}
